import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

import gazechain
from gazechain import plots
from gazechain.simulation import MarkovModel, simulate_scanpaths


def arrows(ax):
    return [artist for artist in ax.get_children() if isinstance(artist, FancyArrowPatch)]


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
@pytest.mark.parametrize("y_down", [False, True])
def test_loops_keep_their_size_and_point_away_in_any_axes(unit, y_down):
    centres = np.array([[0, 0], [1, 4]]) * unit
    model = MarkovModel(centres, 0.1 * unit, [0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]])
    chain = gazechain.fit_chain(simulate_scanpaths(model), k=2)
    ax = Figure(dpi=72).subplots()
    plots.draw_transitions(ax, chain, least=0.5)
    ax.yaxis.set_inverted(y_down)

    on_page = ax.transData.transform(chain.centres)
    for loop, own, other in zip(arrows(ax), on_page, on_page[::-1], strict=True):
        outline = ax.transData.transform(loop.get_path().vertices)
        reach = np.median(outline, axis=0) - own
        assert 8 < np.hypot(*reach) < 25
        assert reach @ (other - own) < 0


def test_a_diagram_labels_every_possible_move():
    ax = Figure().subplots()
    plots.draw_chain(ax, [[0.75, 0.25], [1, 0]], names="LR")
    assert [text.get_text() for text in ax.texts] == ["0.75", "0.25", "1.00", "L", "R"]
    assert len(arrows(ax)) == 3
