"""Lost eyes, windows and fractions of the screen, and the real positions that resemble them."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

LOST = [3, 20, 21, 50, 77]


def with_code(rows, code, where=LOST):
    rows = rows.copy()
    rows.loc[where, ["x", "y"]] = code
    return rows


@pytest.mark.parametrize("code", [0, -1, 1e8, -32768, -9999])
@pytest.mark.parametrize("where", [LOST, [3], list(range(0, 100, 4))])
def test_a_code_is_a_missing_position(load, rows, code, where):
    table = load(with_code(rows, code, where))
    assert_frame_equal(table, load(with_code(rows, np.nan, where)))
    assert table.attrs["left_out"] == len(where)


@pytest.mark.parametrize("pixels_per_unit", [1, 35])
@pytest.mark.parametrize("code", [0, -1])
def test_the_origin_of_centred_data_is_real(load, rows, pixels_per_unit, code):
    rows[["x", "y"]] = (rows[["x", "y"]] - [640, 512]) / pixels_per_unit
    assert len(load(with_code(rows, code))) == len(rows)


def test_the_corner_of_a_coarse_grid_is_real(load, rows):
    rows[["x", "y"]] = np.random.default_rng(0).integers(0, 4, (len(rows), 2))
    assert len(load(rows.drop(columns="duration"))) == len(rows)


def test_a_window_turns_strays_into_gaps(load, rows):
    assert len(load(with_code(rows, 3270))) == len(rows)
    table = load(with_code(rows, 3270), window=(0, 1280, 0, 1024))
    assert_frame_equal(table, load(with_code(rows, np.nan)))
    assert any(line.endswith("outside the window: 5") for line in table.attrs["summary"])


@pytest.mark.parametrize("window", [(0, 0, 1280, 1024), (1280, 1024), "big", (0, 9, 0, 9)])
def test_a_wrong_window_is_refused(load, rows, window):
    with pytest.raises(ValueError, match="window"):
        load(rows, window=window)


def test_fractions_are_converted_or_refused(load, rows, clean):
    fractions = rows.assign(x=rows.x / 1280, y=rows.y / 1024)
    with pytest.raises(ValueError, match="fractions of the screen"):
        load(fractions)
    assert_frame_equal(load(fractions, window=(0, 1280, 0, 1024)), clean)

    fractions[["x", "y"]] = np.random.default_rng(0).uniform(-1, 1, (len(rows), 2))
    with pytest.raises(ValueError, match="from its centre"):
        load(fractions, window=(0, 1280, 0, 1024))
    assert load(fractions, window=(-1, 1, -1, 1)).x.max() == pytest.approx(fractions.x.max())


def test_small_units_stay_as_they_are_in_a_window_of_their_own(load, rows, clean):
    metres = rows.assign(x=rows.x / 4000, y=rows.y / 4000)
    assert np.allclose(load(metres, window=(0, 0.32, 0, 0.256)).x, clean.x / 4000)
