"""The account of what was read: a few plain lines, by which a misreading can be seen."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazechain.reading.columns import PARTS, Chosen

FILE_NAME = "the file's name"  # in place of a column


def some(names: Iterable) -> str:
    """The first few names, quoted, so that each stays on one line."""
    quoted = [repr(name) for name in pd.Index(list(names)).tolist()]
    return ", ".join(quoted[:4] + ["..."] * (len(quoted) > 4))


@dataclass
class Account:
    """What the user chose, what the source calls each column, and what was done to the rows."""

    chosen: Chosen
    columns: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def name(self, part: str) -> str:
        column = self.columns[part]
        return FILE_NAME if column == FILE_NAME else repr(column)

    def add(self, note: str) -> None:
        self.notes.append(note)

    def count(self, what: str, count: int) -> None:
        if count:
            self.add(f"{what}: {count:,}")

    def point_out_groups(self, frame: pd.DataFrame) -> None:
        for name in frame.filter(regex="^grouping"):
            if 2 <= len(values := frame[name].cat.categories) <= 12:
                self.add(
                    f"column {self.name(name)} ({some(values)}) looks like a condition and was not "
                    "used; to use it, give it as --column condition=NAME"
                )

    def summary(self, table: pd.DataFrame, lengths: np.ndarray) -> list[str]:
        """The lines for a finished table, whose scanpaths have these lengths."""
        starts = lengths.cumsum() - lengths
        follows = np.diff(table["order"], prepend=0) == 1
        follows[starts] = False

        parts = [f"{part} = {self.name(part)}" for part in PARTS if part in self.columns]
        parts += [f"trial = {self.name(key)}" for key in self.columns if key.startswith("trial:")]
        design = []
        for part in ("observer", "image", "condition"):
            names = table[part].iloc[starts].unique()
            design.append(f"{len(names):,} {part}{'s' * (len(names) > 1)} ({some(names)})")
        extent = [f"{axis} from {table[axis].min():g} to {table[axis].max():g}" for axis in "xy"]
        self.count("rows left out because they have no position", table.attrs["left_out"])
        return [
            f"columns: {', '.join(parts)}",
            ", ".join(design),
            *self.notes,
            f"{len(table):,} fixations, with {' and '.join(extent)}",
            f"usable transitions: {follows.sum():,} of {len(table) - len(starts):,}",
        ]
