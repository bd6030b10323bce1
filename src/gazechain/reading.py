"""From a study's own file or DataFrame to the fixation table."""

import csv
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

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
MISSING = [
    "",
    ".",
    "-",
    "NA",
    "na",
    "N/A",
    "n/a",
    "#N/A",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
]
_THOUSANDS = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"


def _plain(name: object) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", str(name).casefold())


def _candidates(header: Sequence, chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """For each of our columns, the positions in ``header`` that could be it."""
    names, plain = (
        [str(name).strip() for name in header],
        [_plain(name) for name in header],
    )
    found = {
        role: [i for i, name in enumerate(names) if name == wanted]
        or [i for i, name in enumerate(names) if name.casefold() == wanted.casefold()]
        for role, wanted in chosen.items()
    }
    taken = {i for positions in found.values() for i in positions}
    usual = {
        role: [
            i
            for i, name in enumerate(plain)
            if name in aliases.split() and i not in taken
        ]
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
            trial = role == "image" and found["trial"]
            hint = (
                " (a trial number is not an image: trials may come in any order)"
                * bool(trial)
            )
            raise ValueError(f"no {wanted} among {list(header)[:30]}{hint}; {remedy}")
    return {role: positions[0] for role, positions in found.items() if positions}


def _gather(header: list[str], rows: Rows, positions: dict[str, int]) -> pd.DataFrame:
    """Collect the wanted cells as text, indexed by row number."""
    width = max(i for i, name in enumerate(header) if name) + 1
    wanted, cells, shift = list(positions.values()), {}, None
    for number, row in rows:
        if not "".join(row).strip() or (
            row[0].strip() == header[0] and list(row) == header
        ):
            continue  # an empty row, or the header again in files that were joined
        if shift is None:  # R starts each row with a name that the header lacks
            shift = int(len(row) == len(header) + 1 and bool(row[-1].strip()))
        if (
            len(row) <= max(wanted) + shift
            or "".join(row[width + shift :]).strip()
            or (shift and len(row) <= width)
        ):
            raise ValueError(
                f"row {number} has {len(row) - shift} fields and the header has {width}: "
                f"{str(row)[:120]}; complete or remove the row, and check its quotes"
            )
        cells[number] = [row[0].strip()] + [row[i + shift].strip() for i in wanted]
    if not cells:
        raise ValueError("there is a header but no rows; add a row per fixation")
    frame = pd.DataFrame(
        list(cells.values()), list(cells), ["first", *positions], dtype=str
    )
    if shift:
        problem = "repeats, so it is no row name, yet rows are longer than the header; name every column"
        refuse(frame["first"].duplicated(), frame["first"].rename(header[0]), problem)
    return frame.drop(columns="first")


def _with_decimal_points(cells: pd.DataFrame) -> pd.DataFrame:
    """Rewrite numbers as Python does. The whole file decides whether 1,234 is a decimal."""
    cells = cells.mask(cells.isin(MISSING))
    every = pd.Series(pd.unique(cells.to_numpy().ravel()), dtype=str).dropna()
    unsure = every.str.fullmatch(_THOUSANDS.format(".,"))
    marks = every[~unsure].str.extract(r"([.,])\d+(?:[eE][-+]?\d+)?$")[0].value_counts()

    def rewrite(values: pd.Series) -> pd.Series:
        values = values.str.replace("−", "-")
        if marks.empty:
            marked = values.str.fullmatch(_THOUSANDS.format(".,"), na=False)
            if marked.sum() < values.count():
                problem = (
                    "could be a decimal or thousands; save without thousands separators"
                )
                refuse(marked, values, problem)
            return values.str.replace(",", ".")
        other = "." if marks.index[0] == "," else ","
        strays = values.str.contains(other, regex=False, na=False)
        grouped = values[strays].str.fullmatch(
            _THOUSANDS.format(other) + r"(?:[.,]\d*)?"
        )
        refuse(
            ~grouped,
            values[strays],
            f"does not fit the decimal mark {marks.index[0]!r} of the other numbers; correct it",
        )
        return values.str.replace(other, "").str.replace(",", ".")

    return cells.apply(rewrite)


def _identifiers(values: pd.Series) -> pd.Series:
    """Keep names as typed. A column of plain whole numbers becomes numbers, so 2 sorts before 10."""
    if all(re.fullmatch(r"0|[1-9][0-9]{0,17}", name) for name in values.unique()):
        return values.astype(int)
    return values.mask(values == "")


def _finish(frame: pd.DataFrame) -> pd.DataFrame:
    """Use what only the raw rows know, then validate."""
    keys = [name for name in SCANPATH if name in frame]
    if "trial" in frame:
        first = frame.groupby(keys)["trial"].transform("first")
        problem = (
            f"is a second trial of one image by one observer in one condition; {TWICE}"
        )
        refuse(
            first.notna() & frame["trial"].notna() & (frame["trial"] != first),
            frame["trial"],
            problem,
        )
    if "order" in frame:
        frame = frame.assign(order=to_numbers(frame["order"]))
        ordered = frame.assign(condition=frame.get("condition", "all")).sort_values(
            "order"
        )
        if (frame["order"] % 1 > 0).any() or not (order_steps(ordered) == 1).any():
            frame["order"] = frame.groupby(keys)["order"].rank(
                "min"
            )  # onset times, say
    return fixation_table(frame)


def read_fixations(
    source: str | PathLike[str] | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a fixation table from a CSV, TSV or xlsx file, or from a DataFrame.

    Columns are found by their usual names. ``columns`` names any others, as in
    ``{"image": "picture_shown"}``. Bad input raises a ``ValueError`` that gives the file,
    the row or column, the value and the remedy.
    """
    chosen = dict(columns or {})
    if unknown := sorted(chosen.keys() - set(COLUMNS)):
        raise ValueError(
            f"{unknown[0]!r} is not one of the columns {', '.join(COLUMNS)}"
        )
    if isinstance(source, pd.DataFrame):
        positions = _positions(list(source.columns), chosen)
        frame = source.iloc[:, list(positions.values())].set_axis(
            list(positions), axis=1
        )
        frame = frame.rename_axis(index=[None] * frame.index.nlevels)
        texts = frame.filter(NUMBERS).select_dtypes(exclude="number")
        if len(texts.columns):
            frame = frame.assign(
                **_with_decimal_points(texts.astype(str).where(texts.notna(), ""))
            )
        return _finish(frame)

    def share_found(row: Sequence[str]) -> float:
        found = _candidates(row, chosen)
        return sum(bool(found[role]) for role in REQUIRED) / len(REQUIRED)

    try:
        header, rows = find_table(Path(source).expanduser(), share_found)
        cells = _gather(header, rows, _positions(header, chosen))
        names = {
            name: _identifiers(cells[name])
            for name in cells.columns.difference(NUMBERS)
        }
        return _finish(_with_decimal_points(cells.filter(NUMBERS)).assign(**names))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{source}: {error}") from None
