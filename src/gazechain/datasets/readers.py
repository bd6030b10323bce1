"""Each data set's files as published, read into the fixation table's columns."""

import numpy as np
import pandas as pd
from scipy.io import loadmat

from gazechain.datasets.sources import fetch

POTSDAM_IMAGES = 30


def read_colour() -> pd.DataFrame:
    """One table, written by R."""
    names = {"fx": "x", "fy": "y", "fixation": "order", "subject": "observer"}
    return pd.read_csv(fetch("colour/data.csv")).rename(columns=names)


def read_potsdam() -> pd.DataFrame:
    """One tab-separated table for each image."""
    names = {"xpos": "x", "ypos": "y", "fdur": "duration", "subj": "observer", "fixation": "order"}
    return pd.concat(
        pd.read_csv(fetch(f"potsdam/fixloc_{image}.dat"), sep="\t").assign(image=image)
        for image in range(1, POTSDAM_IMAGES + 1)
    ).rename(columns=names)


def read_osie() -> pd.DataFrame:
    """A MATLAB record for each image. A scanpath of one fixation comes as scalars."""
    records = loadmat(fetch("osie/fixations.mat"), simplify_cells=True)["fixations"]
    rows = []
    for image, record in enumerate(records, start=1):
        for observer, path in enumerate(record["subjects"], start=1):
            columns = [np.ravel(path[name]).tolist() for name in ("fix_x", "fix_y", "fix_duration")]
            rows += [(observer, image, *fixation) for fixation in zip(*columns)]
    return pd.DataFrame(rows, columns=["observer", "image", "x", "y", "duration"])


def _figrim_records() -> list[dict]:
    return loadmat(fetch("figrim/allImages_release.mat"), simplify_cells=True)["allImages"]


def read_figrim() -> pd.DataFrame:
    """A MATLAB record for each image, with up to three viewings by each observer.

    Observers are numbered by position. The fields that could identify them are never taken.
    """
    rows = []
    for image, record in enumerate(_figrim_records(), start=1):
        for observer, person in enumerate(record["userdata"], start=1):
            if len(person["fixations"]) == 0:  # this observer was not shown this image
                continue
            for viewing, positions in person["fixations"].items():
                points = np.reshape(positions, (-1, 2)).tolist()
                rows += [(observer, image, viewing, x, y) for x, y in points]
    return pd.DataFrame(rows, columns=["observer", "image", "condition", "x", "y"])


def read_figrim_categories() -> list[str]:
    """The scene category of each image, in the images' order."""
    return [record["category"] for record in _figrim_records()]
