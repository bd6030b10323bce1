"""The rows of a delimited text file or a workbook, from its header down."""

import csv
import io
import logging
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

Rows = Iterator[tuple[int, Sequence[str]]]
HEADER_WITHIN = 200  # rows
MAX_BYTES = 2 * 10**9

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # we raise where it would warn


def _split(text: bytes, delimiter: str) -> Rows:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    for row in reader:
        if reader.line_num > number and len(row) > 1:  # a note of several lines, or lost rows?
            swallowed = max(cell.partition("\n")[2].count(delimiter) for cell in row)
            if swallowed >= max(3, len(row) - 1):
                raise ValueError(f"row {number} opens a quote that runs over other rows; close it")
        yield number, row
        number = reader.line_num + 1


def _text_layouts(path: Path) -> list[Rows]:
    """The file's numbered rows, once for each delimiter that it might use."""
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text or (text and decoded.contains_replacement_characters):
        raise ValueError("this is not a text file or an xlsx workbook; save it as CSV or xlsx")
    encoded = text.encode()
    return [_split(encoded, delimiter) for delimiter in ",\t;| "]


def _sheets(path: Path) -> list[Rows]:
    import openpyxl  # slow to import, and most files are text

    try:
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), True, data_only=True)
    except (KeyError, OSError, zipfile.BadZipFile) as error:
        raise ValueError("this archive is not an xlsx workbook; save it as CSV or xlsx") from error
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record the wrong size
    return [
        enumerate((["" if c is None else str(c) for c in row] for row in sheet.values), 1)
        for sheet in book.worksheets
    ]


def find_table(path: Path, score: Callable[[Sequence[str]], float]) -> tuple[list[str], Rows]:
    """Return the header and the rows under it. The header is the row that scores highest.

    ``score`` is 1 for a row that names every required column. Rows are padded to the
    header's width in a workbook, which does not store trailing empty cells.
    """
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"the limit is {MAX_BYTES / 1e9:g} GB; split the file by image")
    workbook, found = zipfile.is_zipfile(path), []
    for rows in _sheets(path) if workbook else _text_layouts(path):
        best: tuple[float, list[str], Rows] = (-1, [], rows)
        for _, row in islice(rows, HEADER_WITHIN):
            if any(map(str.isalnum, "".join(row))) and score(row) > best[0]:
                best = (score(row), [cell.strip() for cell in row], rows)
                if best[0] == 1:
                    break
        found.append(best)
        if best[0] == 1 and not workbook:
            break
    if sum(points == 1 for points, _, _ in found) > 1:
        raise ValueError(
            "several sheets hold fixations; put them on one sheet, or in separate files"
        )
    _, header, rows = max(found, key=lambda option: option[0])
    if not header:
        raise ValueError("the file is empty; it needs a header and a row per fixation")
    if workbook:
        rows = ((n, [*row, *[""] * len(header)][: len(header)]) for n, row in rows)
    return header, rows
