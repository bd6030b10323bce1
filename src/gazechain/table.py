"""The fixation table: a plain DataFrame with a row per fixation, validated here."""

import numpy as np
import pandas as pd

COLUMNS = ["observer", "image", "condition", "order", "x", "y", "duration"]
REQUIRED = ["observer", "image", "x", "y"]
NUMBERS = ["order", "x", "y", "duration"]
SCANPATH = ["image", "condition", "observer"]
TWICE = "keep one viewing, or give each its own condition"


def refuse(bad: pd.Series, values: pd.Series, problem: str) -> None:
    """Raise an error that quotes the first of ``values`` marked ``bad``, with its row."""
    if bad.any():
        first = int(np.argmax(bad))
        row, value = values.index[first], values.astype(object).iloc[first]
        raise ValueError(f"row {row}, column {values.name!r}: {value!r} {problem}")


def to_numbers(values: pd.Series) -> pd.Series:
    """Convert a column to floats, refusing text and infinity."""
    remedy = "correct it, or leave the cell empty"
    unread = pd.to_numeric(values, errors="coerce").isna() & values.notna()
    refuse(unread, values, f"is not a number; {remedy}")
    numbers = values.astype(float)
    refuse(np.isinf(numbers), values, f"is not finite; {remedy}")
    return numbers


def _order_of_rows(table: pd.DataFrame) -> np.ndarray:
    """Number each scanpath's rows, unless its observer leaves the image and comes back."""
    paths = table.groupby(SCANPATH, dropna=False)
    order, path = paths.cumcount().to_numpy() + 1, paths.ngroup()
    switched = path != path.groupby(table["observer"].to_numpy(), dropna=False).shift()
    refuse(
        switched & (order > 1),
        table["image"],
        f"is seen twice by one observer in one condition; {TWICE}. If the rows of a single "
        "viewing are scattered, add an order column",
    )
    return order


def fixation_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a checked copy of ``frame``, sorted by image, condition, observer and order.

    ``observer``, ``image``, ``x`` and ``y`` are required. Without ``order`` the rows' order
    counts. Rows without a position are left out and counted in ``attrs["left_out"]``. The
    jump that they leave in ``order`` marks a gap, which no transition crosses.
    """
    for name in COLUMNS:
        count = list(frame.columns).count(name)
        if count > 1 or (name in REQUIRED and not count):
            raise ValueError(
                f"the table needs one column {name!r}, and has {list(frame.columns)}; "
                "rename its columns, or pass it to read_fixations"
            )
    absent = {"condition": "all", "order": np.nan, "duration": np.nan}
    table = frame.assign(**{k: v for k, v in absent.items() if k not in frame})[COLUMNS]
    table = table.rename_axis(index=[None] * table.index.nlevels).assign(
        **{name: to_numbers(table[name]) for name in NUMBERS},
        **{name: table[name].to_numpy() for name in SCANPATH if table[name].dtype == "category"},
    )
    if "order" not in frame:
        table["order"] = _order_of_rows(table)

    table = table.dropna(subset=["x", "y"])
    if table.empty:
        raise ValueError("there is no fixation with a position; check columns 'x' and 'y'")
    for name in [*SCANPATH, "order"]:
        empty = pd.Series("", table.index, name=name)
        refuse(table[name].isna(), empty, "is empty; fill it in, or remove the row")
    refuse(table["order"] % 1 != 0, table["order"], "is not whole; number fixations 1, 2, 3")
    refuse(table["duration"] < 0, table["duration"], "is negative; correct or empty the cell")
    table = table.astype({"order": int}).sort_values([*SCANPATH, "order"])

    steps = order_steps(table)
    refuse(steps == 0, table["image"], f"is seen twice by one observer in one condition; {TWICE}")
    if not (steps == 1).any():
        refuse(steps > 1, table["order"], "skips, as every step does; number fixations 1, 2, 3")
    table.attrs["left_out"] = frame.attrs.get("left_out", 0) + len(frame) - len(table)
    return table.reset_index(drop=True)


def order_steps(table: pd.DataFrame) -> pd.Series:
    """The rise in ``order`` since the row before in a sorted table; NaN at a scanpath's start."""
    return table.groupby(SCANPATH, sort=False)["order"].diff()
