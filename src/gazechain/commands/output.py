"""Results as CSV, TSV or a workbook, in which the user's names stay text."""

import io
from pathlib import Path

import pandas as pd

from gazechain.reading.files import read_texts

OTHER_FORMATS = {".xls", ".xlsm", ".ods", ".json", ".parquet", ".zip", ".gz", ".bz2", ".xz"}


def check_target(output: Path, inputs: list[Path]) -> None:
    """Refuse, before any work, a file that cannot or must not be written."""
    target = output.resolve()
    if output.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"--output {output}: that format is not written; use csv, tsv or xlsx")
    if not target.parent.is_dir():
        raise ValueError(f"--output {output}: its folder does not exist; create it first")
    if not target.exists():
        return
    if not target.is_file() or any(target.samefile(path) for path in inputs):
        raise ValueError(f"--output {output} is the input or no plain file; choose another")
    if any(target.is_relative_to(path.resolve()) for path in inputs):
        texts, _ = read_texts(target)
        if b"log2_bf" not in texts[0][:100]:  # only earlier scores may be replaced there
            raise ValueError(f"--output {output} is a file of the study; choose another")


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


def as_bytes(table: pd.DataFrame, suffix: str = ".csv") -> bytes:
    """The table in the format that a file's suffix names, or else as CSV."""
    if suffix.lower() == ".xlsx":
        return _workbook(table)
    names = {name: table[name].map(_quoted) for name in table.filter(["image", "condition"])}
    delimiter = "\t" if suffix.lower() == ".tsv" else ","
    text = table.assign(**names).to_csv(
        sep=delimiter, index=False, float_format="%.6f", lineterminator="\n"
    )
    return text.encode()
