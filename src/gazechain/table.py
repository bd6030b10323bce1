"""The fixation table: a plain DataFrame with a row per fixation, validated here."""

import numpy as np
import pandas as pd

COLUMNS = ["observer", "image", "condition", "order", "x", "y", "duration"]
SCANPATH = ["image", "condition", "observer"]


def fixation_table(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a checked copy of ``frame``, sorted by image, condition, observer and order.

    ``observer``, ``image``, ``x`` and ``y`` are required. Without ``order`` the rows' order
    counts. Rows without a position are left out, and the jump that they leave in ``order``
    marks a gap, which no transition crosses.
    """
    missing = [name for name in ("observer", "image", "x", "y") if name not in frame]
    if missing:
        raise ValueError(f"no column {missing[0]!r} among {list(frame.columns)}")
    table = frame.reindex(columns=COLUMNS).reset_index(drop=True)
    if "condition" not in frame:
        table["condition"] = "all"
    if "order" not in frame:
        table["order"] = table.groupby(SCANPATH, observed=True).cumcount() + 1
    table = table.dropna(subset=["x", "y"]).astype(
        {"x": float, "y": float, "duration": float, "order": int}
    )
    if table[SCANPATH].isna().any(axis=None) or np.isinf(table[["x", "y"]]).any(
        axis=None
    ):
        raise ValueError("a row has no identifier, or an infinite position")
    if table.duplicated([*SCANPATH, "order"]).any():
        raise ValueError("one observer sees an image twice in one condition")
    return table.sort_values([*SCANPATH, "order"], ignore_index=True)
