"""The four public data sets, each as a fixation table, with their geometry."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazechain.datasets import readers
from gazechain.datasets.sources import Unreachable, fetch, is_simulated
from gazechain.scanpaths import Window
from gazechain.simulation import simulate_study
from gazechain.table import fixation_table

CONDITIONS = ["normal", "abnormal", "grayscale"]  # as the colour data spell them
VIEWINGS = ["enc", "rec", "rec2"]  # FIGRIM's conditions: the first, second and third viewing
PORTRAIT_IMAGES = (7, 8, 20)
_SUFFIXES = dict(zip(CONDITIONS, ["c", "ab", "bw"]))
_SCENES = """airport_terminal amusement_park badlands bathroom bedroom bridge castle cockpit
    conference_room dining_room golf_course highway house kitchen lighthouse living_room mountain
    pasture playground skyscraper tower"""


class Dataset(NamedTuple):
    """How to read a data set, and the design that its simulated stand-in copies."""

    read: Callable[[], pd.DataFrame]
    window: Window
    images: int
    observers: dict[str, list]  #: who sees one image, in each condition
    typical_length: int
    pool: int | None = None  #: each image's observers are drawn from this many, if not all see it
    has_durations: bool = True


DATASETS = {
    "colour": Dataset(
        readers.read_colour,
        window=(-512, 512, -384, 384),
        images=60,
        observers={name: [f"{name[0]}{i}" for i in range(1, 11)] for name in CONDITIONS},
        typical_length=15,
    ),
    "potsdam": Dataset(
        readers.read_potsdam,
        # The window is the one in the data set's range.dat.
        window=(1.03585769369965, 32.1115885046892, 0.828686154959722, 25.6892708037514),
        images=readers.POTSDAM_IMAGES,
        observers={"all": list(range(1, 36))},
        typical_length=27,
    ),
    "osie": Dataset(
        readers.read_osie,
        window=(0, 800, 0, 600),
        images=700,
        observers={"all": list(range(1, 16))},
        typical_length=9,
    ),
    "figrim": Dataset(
        readers.read_figrim,
        window=(0, 1000, 0, 1000),
        images=630,
        observers={viewing: list(range(1, 17)) for viewing in VIEWINGS},
        typical_length=6,
        pool=67,
        has_durations=False,
    ),
}


class MissingPhotograph(UserWarning):
    """A photograph could not be downloaded."""


def _dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise ValueError(f"no data set is called {name!r}: choose from {', '.join(DATASETS)}")
    return DATASETS[name]


def window(name: str, image: int | None = None) -> Window:
    """An image's extent (x0, x1, y0, y1). Three of the colour images stand upright."""
    x0, x1, y0, y1 = _dataset(name).window
    upright = name == "colour" and image in PORTRAIT_IMAGES
    return (y0, y1, x0, x1) if upright else (x0, x1, y0, y1)


def _simulate(name: str) -> pd.DataFrame:
    """A stand-in with the data set's design, in which the conditions do not differ."""
    dataset = DATASETS[name]
    windows = [window(name, image) for image in range(1, dataset.images + 1)]
    table = simulate_study(windows, dataset.observers, length=dataset.typical_length)
    if dataset.pool:  # an image goes to the first few people of its own shuffled queue
        rng = np.random.default_rng(0)
        queues = np.array([rng.permutation(dataset.pool) + 1 for _ in windows])
        table["observer"] = queues[table["image"] - 1, table["observer"] - 1]
    return table if dataset.has_durations else table.drop(columns="duration")


def load_dataset(name: str) -> pd.DataFrame:
    """Load ``"colour"``, ``"potsdam"``, ``"osie"`` or ``"figrim"`` as a fixation table.

    ``GAZECHAIN_DATA`` chooses the source, and the table's ``attrs["simulated"]`` says whether
    it is a simulated stand-in.
    """
    dataset = _dataset(name)
    table = fixation_table(_simulate(name) if is_simulated() else dataset.read())
    table.attrs["simulated"] = is_simulated()
    return table


def categories(name: str) -> pd.Series:
    """The scene category of each image of ``"figrim"``, such as ``"kitchen"``, by image.

    Simulated images are dealt the same 21 categories in turn, which then mean nothing.
    """
    images = pd.RangeIndex(1, _dataset(name).images + 1, name="image")
    if name != "figrim":
        raise ValueError(f"the images of {name!r} have no categories; those of 'figrim' do")
    if is_simulated():
        labels = np.resize(_SCENES.split(), len(images)).tolist()
    else:
        labels = readers.read_figrim_categories()
    scenes = pd.Series(labels, images, name="category")
    scenes.attrs["simulated"] = is_simulated()
    return scenes


def photograph_name(image: int, condition: str) -> str:
    """Where a colour-data photograph lies in a folder of the data."""
    if condition not in CONDITIONS or image not in range(1, DATASETS["colour"].images + 1):
        raise ValueError(
            f"there is no photograph of image {image!r} in condition {condition!r}: "
            f"images run from 1 to 60, and the conditions are {', '.join(CONDITIONS)}"
        )
    return f"colour/images/{condition}/{int(image)}_{_SUFFIXES[condition]}.png"


def photograph(image: int, condition: str) -> Path | None:
    """The file of a colour-data photograph, or None if the source does not have it.

    A download that fails gives None and a warning. Copies differ in resolution, so place one
    by :func:`window`, never by its pixel count.
    """
    name = photograph_name(image, condition)
    if is_simulated():
        return None
    try:
        return fetch(name)
    except FileNotFoundError:
        return None
    except Unreachable as error:
        warnings.warn(error.problem, MissingPhotograph, stacklevel=2)
        return None
