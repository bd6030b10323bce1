"""From a study's own file or DataFrame to the fixation table."""

import csv
import re
import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import itemgetter
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from gazechain.files import Rows, find_table
from gazechain.table import (
    COLUMNS,
    NUMBERS,
    REQUIRED,
    SCANPATH,
    TWICE,
    fixation_table,
    order_steps,
    refuse,
    to_numbers,
)

_AXIS = """{0} f{0} {0}pos pos{0} {0}position position{0} {0}coord {0}px {0}deg gaze{0}
    fix{0} fixation{0} fixationpoint{0} currentfix{0}"""
#: The usual names of each column, without letter case, spaces, punctuation or a (unit).
NAMES = {
    "observer": """observer observerid subject subjectid subjectnr subj sub participant
        participantid participantname recordingsessionlabel""",
    "image": """image imageid imagename imagefile img picture photo scene stimulus
        stimulusid stimulusname stim""",
    "condition": "condition cond",
    "order": """order fixation fixationindex fixationnumber fixindex fixnum fixnr
        currentfixindex""",
    "x": _AXIS.format("x"),
    "y": _AXIS.format("y"),
    "duration": """duration durationms dur fdur fixdur fixduration fixationduration
        currentfixduration""",
    "trial": "trial trialid trialindex trialnumber trialnr",
}
MISSING = ["", ".", "-", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]
_SPACED = "([0-9])[ \xa0\u202f]([0-9]{3}(?:[.,]|$))"  # as in 1 234,5
_THOUSANDS = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"


def _plain(name: object) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", str(name).casefold())


def _candidates(header: Sequence, chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """For each of our columns, the positions in ``header`` that could be it."""
    names = [str(name).strip() for name in header]
    plain = [_plain(name) for name in header]
    found = {
        role: [i for i, name in enumerate(names) if name == wanted]
        or [i for i, name in enumerate(names) if name.casefold() == wanted.casefold()]
        for role, wanted in chosen.items()
    }
    taken = {i for positions in found.values() for i in positions}
    usual = {
        role: [i for i, name in enumerate(plain) if name in aliases.split() and i not in taken]
        for role, aliases in NAMES.items()
    }
    return usual | found


def _positions(header: Sequence, chosen: Mapping[str, str]) -> dict[str, int]:
    found = _candidates(header, chosen)
    for role in COLUMNS:
        remedy = f"name it with --column {role}=NAME, or columns={{{role!r}: NAME}} in Python"
        if len(found[role]) > 1:
            rivals = " or ".join(repr(header[i]) for i in found[role])
            raise ValueError(f"the {role} column could be {rivals}; {remedy}")
        if not found[role] and (role in REQUIRED or role in chosen):
            wanted = f"column {chosen[role]!r}" if role in chosen else f"{role} column"
            hint = ""
            if role == "image" and found["trial"]:
                hint = " (a trial number is not an image: trials may come in any order)"
            raise ValueError(f"no {wanted} among {list(header)[:30]}{hint}; {remedy}")
    return {role: positions[0] for role, positions in found.items() if positions}


def _gather(header: list[str], rows: Rows, positions: dict[str, int]) -> pd.DataFrame:
    """Collect the wanted cells as text, indexed by row number."""
    # Pass over empty rows, and the header again in files that were joined.
    rows = ((n, row) for n, row in rows if any(map(str.strip, row)) and row != header)
    if (first := next(rows, None)) is None:
        raise ValueError("there is a header but no rows; add a row per fixation")
    # R starts each row with a name that the header lacks.
    shift = int(len(first[1]) == len(header) + 1 and bool(first[1][-1].strip()))
    width = max(i for i, name in enumerate(header) if name) + 1 + shift
    least = width if shift else max(positions.values()) + 1
    pick = itemgetter(0, *(i + shift for i in positions.values()))

    numbers: list[int] = []
    cells: list[str] = []
    for number, row in chain([first], rows):
        if len(row) < least or (len(row) > width and any(map(str.strip, row[width:]))):
            raise ValueError(
                f"row {number} has {len(row) - shift} fields and the header has "
                f"{width - shift}: {str(row)[:120]}; complete or remove the row"
            )
        numbers.append(number)
        cells += map(sys.intern, map(str.strip, pick(row)))  # equal cells share memory
    table = np.array(cells, object).reshape(len(numbers), -1)
    if shift:
        names = pd.Series(table[:, 0], numbers, name=header[0])
        problem = "is no row name, yet rows are longer than the header; name every column"
        refuse(names.duplicated(), names, problem)
    return pd.DataFrame(table[:, 1:], numbers, list(positions), dtype=str)


def _with_decimal_points(cells: pd.DataFrame) -> pd.DataFrame:
    """Rewrite numbers as Python does. The whole file decides whether 1,234 is a decimal."""
    cells = cells.mask(cells.isin(MISSING))
    every = "\n".join(pd.unique(cells.fillna("").to_numpy().ravel()))
    unsure = _THOUSANDS.format(".,")
    sure = re.search(rf"(?m)^(?!{unsure}$).*([.,])\d+(?:[eE][-+]?\d+)?$", every)
    if not re.search(r"[^-0-9.\n]" if sure else r"[^-0-9\n]", every):
        return cells

    def rewrite(values: pd.Series) -> pd.Series:
        values = values.str.replace("−", "-").str.replace(_SPACED, r"\1\2", regex=True)
        if sure:
            other = "." if sure[1] == "," else ","
            strays = values[values.str.contains(other, regex=False, na=False)]
            grouped = strays.str.fullmatch(_THOUSANDS.format(other) + r"(?:[.,]\d*)?")
            problem = f"does not fit the decimal mark of {sure[0]!r}; use one mark throughout"
            refuse(~grouped, strays, problem)
            values = values.str.replace(other, "")
        elif (marked := values.str.fullmatch(unsure, na=False)).sum() < values.count():
            problem = "could be a decimal or thousands; save without thousands separators"
            refuse(marked, values, problem)
        return values.str.replace(",", ".")

    return cells.apply(rewrite)


def _identifiers(values: pd.Series) -> pd.Series:
    """Keep names as typed. Plain whole numbers become numbers, so 2 sorts before 10."""
    if all(re.fullmatch(r"0|[1-9][0-9]{0,17}", name) for name in values.unique()):
        return values.astype(int)
    return values.mask(values == "")


def _finish(frame: pd.DataFrame) -> pd.DataFrame:
    """Use what only the raw rows know, then validate."""
    keys = [name for name in SCANPATH if name in frame]
    if "trial" in frame:
        first = frame.groupby(keys)["trial"].transform("first")
        problem = f"is a second trial of one image by one observer in one condition; {TWICE}"
        refuse(
            first.notna() & frame["trial"].notna() & (frame["trial"] != first),
            frame["trial"],
            problem,
        )
    if "order" in frame:
        frame = frame.assign(order=to_numbers(frame["order"]))
        ordered = frame.assign(condition=frame.get("condition", "all")).sort_values("order")
        if (frame["order"] % 1 > 0).any() or not (order_steps(ordered) == 1).any():
            frame["order"] = frame.groupby(keys)["order"].rank("min")  # onset times, say
    return fixation_table(frame)


def read_fixations(
    source: str | PathLike[str] | pd.DataFrame, *, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read a fixation table from a CSV, TSV or xlsx file, or from a DataFrame.

    Columns are found by their usual names. ``columns`` names any others, as in
    ``{"image": "picture_shown"}``. Bad input raises a ``ValueError`` that gives the file,
    the row or column, the value and the remedy.
    """
    chosen = dict(columns or {})
    if unknown := sorted(chosen.keys() - set(COLUMNS)):
        raise ValueError(f"{unknown[0]!r} is not one of the columns {', '.join(COLUMNS)}")
    if isinstance(source, pd.DataFrame):
        positions = _positions(list(source.columns), chosen)
        frame = source.iloc[:, list(positions.values())].set_axis(list(positions), axis=1)
        frame = frame.rename_axis(index=[None] * frame.index.nlevels)
        texts = frame.filter(NUMBERS).select_dtypes(exclude="number")
        if len(texts.columns):
            frame = frame.assign(**_with_decimal_points(texts.astype(str).where(texts.notna(), "")))
        return _finish(frame)

    def share_found(row: Sequence[str]) -> float:
        found = _candidates(row, chosen)
        return sum(bool(found[role]) for role in REQUIRED) / len(REQUIRED)

    positions = {}
    try:
        header, rows = find_table(Path(source).expanduser(), share_found)
        positions = _positions(header, chosen)
        cells = _gather(header, rows, positions)
        names = {name: _identifiers(cells[name]) for name in cells.columns.difference(NUMBERS)}
        return _finish(_with_decimal_points(cells.filter(NUMBERS)).assign(**names))
    except (ValueError, csv.Error) as error:
        message = str(error)
        for role, i in positions.items():  # call a column what the file calls it
            message = message.replace(f", column {role!r}:", f", column {header[i]!r}:", 1)
        raise ValueError(f"{source}: {message}") from None
