import numpy as np
import pandas as pd
import pytest

from gazechain import read_fixations
from gazechain.simulation import simulate_study


@pytest.fixture(scope="session")
def simulated():
    """A simulated study in pixels from a corner of a 1280 x 1024 screen, as a tracker lists it."""
    observers = {"all": [f"P{i}" for i in range(1, 6)]}
    table = simulate_study([(150, 1130, 150, 874)] * 2, observers, length=12)
    table = table.sort_values(["observer", "image", "order"], ignore_index=True)
    table["image"] = table.image.map({1: "harbour.jpg", 2: "market.jpg"})
    table["duration"] = np.random.default_rng(0).integers(6, 20, len(table)) * 20
    return table.drop(columns="condition").round(1)


@pytest.fixture
def rows(simulated):
    return simulated.copy()


@pytest.fixture
def clean(simulated):
    return read_fixations(simulated)


@pytest.fixture
def timed(rows):
    """The study with onsets in place of fixation numbers. The clock runs through a recording."""
    onset = (rows.duration + 40).groupby(rows.observer).cumsum() - rows.duration
    return rows.drop(columns="order").assign(onset=onset)


@pytest.fixture
def samples(timed):
    """The study at 50 Hz: each fixation's rows, and then a row in flight."""
    timed["number"] = timed.groupby("observer").cumcount() + 1
    rows = timed.loc[timed.index.repeat(timed.duration // 20 + 1)]
    since = rows.groupby(level=0).cumcount() * 20
    noise = np.random.default_rng(1).normal(0, 3, (2, len(rows))).round(1)
    still = since < rows.duration
    return rows.assign(
        time=rows.onset + since,
        since=since,
        still=still,
        gaze_x=(rows.x + noise[0] + 90 * ~still).round(1),
        gaze_y=(rows.y + noise[1]).round(1),
    ).reset_index(drop=True)


@pytest.fixture(params=["file", "dataframe"])
def load(request, tmp_path):
    """Read a frame, both from a file and directly."""

    def load(frame: pd.DataFrame, sep=",", decimal=".", na_rep="", **options):
        if request.param == "dataframe":
            return read_fixations(frame, **options)
        frame.to_csv(tmp_path / "f.txt", sep=sep, decimal=decimal, na_rep=na_rep, index=False)
        return read_fixations(tmp_path / "f.txt", **options)

    return load
