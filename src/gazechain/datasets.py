"""The three public data sets, each as a fixation table, with their geometry."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.io import loadmat

from gazechain.scanpaths import Window
from gazechain.simulation import simulate_study
from gazechain.sources import fetch, is_simulated
from gazechain.table import fixation_table

CONDITIONS = ["normal", "abnormal", "grayscale"]  # as the colour data spell them
PORTRAIT_IMAGES = (7, 8, 20)
_SUFFIXES = dict(zip(CONDITIONS, ["c", "ab", "bw"]))


def _read_colour() -> pd.DataFrame:
    names = {"fx": "x", "fy": "y", "fixation": "order", "subject": "observer"}
    return pd.read_csv(fetch("colour/data.csv")).rename(columns=names)


def _read_potsdam() -> pd.DataFrame:
    names = {"xpos": "x", "ypos": "y", "fdur": "duration", "subj": "observer", "fixation": "order"}
    return pd.concat(
        pd.read_csv(fetch(f"potsdam/fixloc_{image}.dat"), sep="\t").assign(image=image)
        for image in range(1, DATASETS["potsdam"].images + 1)
    ).rename(columns=names)


def _read_osie() -> pd.DataFrame:
    images = loadmat(fetch("osie/fixations.mat"), simplify_cells=True)["fixations"]
    rows = [
        (observer, image, *fixation)
        for image, record in enumerate(images, start=1)
        for observer, path in enumerate(record["subjects"], start=1)
        for fixation in zip(*(np.ravel(path[f"fix_{v}"]).tolist() for v in ("x", "y", "duration")))
    ]
    return pd.DataFrame(rows, columns=["observer", "image", "x", "y", "duration"])


class Dataset(NamedTuple):
    """How to read a data set, and the design that its simulated stand-in copies."""

    read: Callable[[], pd.DataFrame]
    window: Window
    images: int
    observers: dict[str, list]
    typical_length: int


DATASETS = {
    "colour": Dataset(
        _read_colour,
        (-512, 512, -384, 384),
        60,
        {name: [f"{name[0]}{i}" for i in range(1, 11)] for name in CONDITIONS},
        15,
    ),
    "potsdam": Dataset(
        _read_potsdam,
        (1.03585769369965, 32.1115885046892, 0.828686154959722, 25.6892708037514),  # range.dat
        30,
        {"all": list(range(1, 36))},
        27,
    ),
    "osie": Dataset(_read_osie, (0, 800, 0, 600), 700, {"all": list(range(1, 16))}, 9),
}


def _dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise ValueError(f"no data set is called {name!r}: choose from {', '.join(DATASETS)}")
    return DATASETS[name]


def window(name: str, image: int | None = None) -> Window:
    """An image's extent (x0, x1, y0, y1). Three of the colour images stand upright."""
    x0, x1, y0, y1 = _dataset(name).window
    upright = name == "colour" and image in PORTRAIT_IMAGES
    return (y0, y1, x0, x1) if upright else (x0, x1, y0, y1)


def load_dataset(name: str) -> pd.DataFrame:
    """Load ``"colour"``, ``"potsdam"`` or ``"osie"`` from the source in ``GAZECHAIN_DATA``.

    The table's ``attrs["simulated"]`` says whether it is a simulated stand-in.
    """
    dataset = _dataset(name)
    if is_simulated():
        windows = [window(name, image) for image in range(1, dataset.images + 1)]
        table = simulate_study(windows, dataset.observers, length=dataset.typical_length)
    else:
        table = fixation_table(dataset.read())
    table.attrs["simulated"] = is_simulated()
    return table


def photograph(image: int, condition: str) -> Path | None:
    """The file of a colour-data photograph, or None if the source has no photographs.

    Copies differ in resolution, so place one by :func:`window`, never by its pixel count.
    """
    if is_simulated():
        return None
    try:
        return fetch(f"colour/images/{condition}/{image}_{_SUFFIXES[condition]}.png")
    except FileNotFoundError:
        return None
