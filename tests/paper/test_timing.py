import pandas as pd

from gazechain import fit_chain
from gazechain.paper.timing import early_late_counts, end_times, jump_rates
from gazechain.table import fixation_table

TABLE = fixation_table(
    pd.DataFrame(
        {
            "observer": list("aaaabb"),
            "image": 1,
            "x": [0, 1, 100, 101, 102, 2],
            "y": 0,
            "duration": [500, 1499, 1, 2000, 501, 3498],
        }
    )
)


def test_time_restarts_with_each_scanpath():
    assert end_times(TABLE).tolist() == [500, 1999, 2000, 4000, 501, 3999]


def test_rates_count_ends_strictly_inside_the_window():
    assert jump_rates(TABLE).rate.tolist() == [2 / 3.5, 2 / 3.5]


def test_a_transition_belongs_to_the_period_that_it_leaves():
    states, transitions = early_late_counts(fit_chain(TABLE, 2))
    assert states.tolist() == [[2, 1], [1, 2]]
    assert transitions.tolist() == [[[1, 1], [0, 0]], [[1, 0], [0, 1]]]
