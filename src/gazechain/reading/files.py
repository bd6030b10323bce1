"""From a path to text: finding the files, unpacking them and decoding them."""

import bz2
import codecs
import csv
import gzip
import io
import logging
import lzma
import os
import re
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path

from bs4 import UnicodeDammit

MAX_BYTES = 2 * 10**9
_OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENDING = re.compile(r"\.(csv|tsv|tab|txt|dat|xlsx?)(\.(gz|bz2|xz))?$", re.IGNORECASE)

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # we raise where it would warn


def tables_in(folder: Path) -> list[Path]:
    """The files in a folder and its subfolders that are named like tables, less hidden ones."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if _ENDING.search(path.name)
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    if not paths:
        raise ValueError(f"{folder}: it holds no csv, tsv, txt, dat or xlsx file; name the files")
    return paths


def short_names(paths: list[Path]) -> list[str]:
    """What tells files apart: P01 and P02, for P01_fixations.csv or P01/fixations.csv."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    home = os.path.commonpath([path.parent for path in whole])
    names = [_ENDING.sub("", path.relative_to(home).as_posix()) for path in whole]
    shared_end = os.path.commonprefix([name[::-1] for name in names])[::-1]
    tail = re.search(r"[-_ /].*", shared_end) if len(names) > 1 else None
    return [name.removesuffix(tail[0]) if tail else name for name in names]


def _unpack(path: Path) -> bytes:
    content = io.BytesIO()
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            while content.tell() <= MAX_BYTES and (block := stream.read(2**20)):
                content.write(block)
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"the file is damaged ({error}); copy or export it again") from error
    if content.tell() > MAX_BYTES:
        raise ValueError(f"the limit is {MAX_BYTES / 1e9:g} GB; split the file by image")
    return content.getvalue().removeprefix(codecs.BOM_UTF8)  # or the decoder holds two copies


def _sheets(content: bytes) -> list[bytes]:
    import openpyxl  # slow to import, and most files are text

    sheets = []
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record the wrong size
                text, width = io.StringIO(), 0
                writer = csv.writer(text, delimiter="\t")
                for row in sheet.values:  # a workbook does not store a row's last empty cells
                    width = max(width, len(row))
                    writer.writerow([*row, *[None] * (width - len(row))])
                sheets.append(text.getvalue().encode())
    except Exception as error:  # damage surfaces as any error of the zip, XML or cell readers
        problem = "this is a damaged workbook, or another kind of archive"
        raise ValueError(f"{problem}; unpack it, or save it again as CSV or xlsx") from error
    return sheets


def read_texts(path: Path) -> tuple[list[bytes], bool]:
    """A file's text in UTF-8, or each sheet's with tabs, and whether it is a workbook."""
    content = _unpack(path)
    if content.startswith(b"PK\x03\x04"):
        return _sheets(content), True
    if not content:
        return [b""], False
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    text, damaged = decoded.unicode_markup or "", decoded.contains_replacement_characters
    del content, decoded  # each holds the whole file
    if "\0" in text or (text and damaged):
        raise ValueError("this is not a text file or an xlsx workbook; save it as CSV or xlsx")
    text = text.replace("\ufeff", "")  # files that were joined keep their byte-order marks
    return [text.encode()], False
