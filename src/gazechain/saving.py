"""Results as CSV, TSV or a workbook, in which the user's names stay text."""

import io
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from gazechain.files import replace_file

__all__ = ["save_tables"]


def _quoted(value: object) -> object:
    """Put an apostrophe before a name that a spreadsheet would run as a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def _workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook  # slow to import, and most results are text
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook()
    for row, values in enumerate([table.columns, *table.astype(object).to_numpy()], 1):
        for column, value in enumerate(values, 1):
            cell = book.active.cell(row, column)
            # A spreadsheet would round a name of more than 15 digits.
            if isinstance(value, str) or (isinstance(value, int) and value >= 10**15):
                cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value))
                cell.data_type, cell.quotePrefix = "s", True  # text, even when it is edited
            elif pd.notna(value):
                cell.value = value
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def as_bytes(table: pd.DataFrame, suffix: str = ".csv", float_format: str = "%.6f") -> bytes:
    """The table in the format that a file's suffix names, or else as CSV."""
    if suffix.lower() == ".xlsx":
        return _workbook(table)
    names = {name: table[name].map(_quoted) for name in table.select_dtypes(exclude="number")}
    delimiter = "\t" if suffix.lower() == ".tsv" else ","
    text = table.assign(**names).to_csv(
        sep=delimiter, index=False, float_format=float_format, lineterminator="\n"
    )
    return text.encode()


def save_tables(tables: Mapping[str, pd.DataFrame], folder: str | PathLike[str]) -> list[Path]:
    """Write each table's columns to ``folder/name.csv``, and return the paths.

    Text that a spreadsheet would run as a formula gains an apostrophe. A file is replaced only if
    it has the table's columns, as an earlier result has. Any other file in the way is an error,
    and then nothing is written.
    """
    home = Path(folder).expanduser()
    contents = {
        home / f"{name}.csv": as_bytes(table, float_format="%.8g")  # small p-values survive
        for name, table in tables.items()
    }
    for target, content in contents.items():
        header = content.splitlines(keepends=True)[0]
        if target.exists() and not target.read_bytes().startswith(header):
            raise ValueError(f"{target} is not an earlier result; save to another folder")
    home.mkdir(parents=True, exist_ok=True)
    for target, content in contents.items():
        replace_file(target, content)
    return list(contents)
