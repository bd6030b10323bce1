"""Settle where the data come from, once, before any chapter runs."""

import os

from gazechain import datasets, plots
from gazechain.datasets import sources

MOST_FAILURES = 3  # photographs in a row, after which the host is left in peace


def choose_source() -> None:
    """Fetch the tables. Only a table that cannot be downloaded means simulated data."""
    if sources.is_simulated():
        return
    if sources.source():  # chapters run in their own folders
        os.environ["GAZECHAIN_DATA"] = str(sources.folder())
    try:
        for name in sources.CHECKSUMS:
            if not name.endswith(".png"):
                sources.fetch(name)
    except sources.Unreachable as error:
        print(f"{error}\nBuilding on simulated data instead.")
        os.environ["GAZECHAIN_DATA"] = "simulated"


def _download(names: list[str]) -> None:
    """Download as many of the files as the host will give."""
    failures_in_a_row = 0
    for name in names:
        try:
            sources.fetch(name)
            failures_in_a_row = 0
        except sources.Unreachable as error:
            print(error.problem)
            failures_in_a_row += 1
        if failures_in_a_row == MOST_FAILURES:
            return


def fetch_photographs() -> list[str]:
    """Fetch the photographs that will be shown, and return the names of those not to be had."""
    if sources.is_simulated():
        return []
    names = [
        datasets.photograph_name(image, condition)
        for image in plots.shown_images()
        for condition in datasets.CONDITIONS
    ]
    if not sources.source():
        _download(names)
    folder = sources.folder()
    missing = [name for name in names if not (folder / name).is_file()]
    if missing:  # chapters read what there is, and do not each wait for the host again
        os.environ["GAZECHAIN_DATA"] = str(folder)
    return missing
