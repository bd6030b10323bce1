"""Order, gaps and second viewings."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gazechain import cross_validate


def test_onsets_order_the_rows(load, timed, clean):
    for rows in (timed.sort_values("duration"), timed[::-1], timed.sample(frac=1, random_state=0)):
        assert_frame_equal(load(rows), clean)


def test_a_clock_is_not_a_count_even_if_one_step_is_1(load, timed, clean):
    rows = timed.assign(order=timed.pop("onset") // 20)
    rows.loc[0, "order"] = rows.order[1] - 1
    assert_frame_equal(load(rows), clean)


@pytest.mark.parametrize("time", ["morning", "10:15:00", 3000])
def test_a_time_that_is_no_onset_is_passed_over(load, rows, clean, time):
    assert_frame_equal(load(rows.drop(columns="order").assign(time=time)), clean)


def test_removed_rows_stay_gaps_and_losing_most_transitions_is_said(load, rows):
    thinned = rows.sample(frac=0.4, random_state=0)
    with pytest.warns(UserWarning, match="gaps leave only"):
        table = load(thinned)
    assert sorted(table.order) == sorted(thinned.order)
    usable = (table.groupby(["image", "observer"]).order.diff() == 1).sum()
    assert table.attrs["summary"][-1] == f"usable transitions: {usable} of {len(table) - 10}"
    with pytest.warns(UserWarning, match="gaps leave only"):
        cross_validate(thinned)


def test_numbered_rows_may_come_in_pieces(load, rows, clean):
    assert_frame_equal(load(pd.concat([rows[rows.order < 9], rows[rows.order >= 9]])), clean)


@pytest.mark.parametrize("name", ["TRIAL_LABEL", "Trial", "trial_no", "Recording name", "block"])
def test_a_second_viewing_under_any_trial_column(load, rows, name):
    rows[name] = ["Trial: 1" if order < 6 else "Trial: 2" for order in rows.order]
    with pytest.raises(ValueError, match=f"column '{name}': 'Trial: 2' is a second trial"):
        load(rows.assign(trial_index=1))


def test_a_second_viewing_without_a_trial_column(load, rows, timed):
    first = timed[(timed.observer == "P1") & (timed.image == "harbour.jpg")]
    later = pd.concat([timed, first.assign(onset=first.onset + 10**5)])
    counted = later.assign(order=later.groupby("observer").cumcount() + 1)
    restarted = pd.concat([first.assign(onset=first.onset + 7), timed])
    interleaved = pd.concat([rows, rows.assign(x=rows.x[::-1].to_numpy())]).sort_index()
    for twice in (later, counted, restarted, interleaved, pd.concat([rows, rows])):
        with pytest.raises(ValueError, match="keep one viewing"):
            load(twice)
