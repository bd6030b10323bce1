"""Run "Your own data" with a user's settings, and make one HTML file of it.

`gazechain analyse` calls `make`. The page puts users' text only in outputs, never in its prose.
"""

import base64
import io
import re
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import redirect_stdout
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from tqdm import tqdm

from gazebook import chapters, execution, exercises

HEADING = re.compile(r"(?m)^## (.*)$")
UNSEEN = ("", "Settings", "Save the tables")  # sections that are run but not shown
BOOK_LINK = re.compile(r"\[([^\]]+)\]\([^):]+\)")  # the report travels without the book
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
# The kernel starts in an empty folder, so that no script of the user's hides a library.
PREPARE = """
import os, sys, warnings
sys.path = [folder for folder in sys.path if folder]
os.chdir({folder!r})
warnings.formatwarning = lambda message, *where: f"Warning: {{message}}\\n"
RESULTS = {results!r}
"""


def _sections(page: NotebookNode) -> dict[str, list[NotebookNode]]:
    """A page's cells under each heading, without the exercises."""
    sections, title = {"": []}, ""
    for cell in page.cells:
        if cell.cell_type == "code":
            sections[title].append(cell)
            continue
        continued, *rest = HEADING.split(cell.source)
        sections[title].append(new_markdown_cell(continued))
        for title, text in zip(rest[::2], rest[1::2]):
            sections[title] = [new_markdown_cell(text)]
    del sections["Exercises"]
    return sections


def _run(sections: dict[str, list[NotebookNode]], folder: Path) -> None:
    """Fill in the cells' outputs. A terminal is shown which section is running."""
    page = new_notebook()
    page.cells = [cell for cells in sections.values() for cell in cells]
    steps = chapters.steps(page)
    titles = {cell.source: title for title, cells in sections.items() for cell in cells}
    titles[""] = "Starting"
    kernel = execution.Kernel(folder / "the analysis", steps, folder / "results.json")
    stop = threading.Event()
    bar = tqdm(bar_format="{elapsed} {desc}", leave=False, disable=None)
    with bar, redirect_stdout(io.StringIO()), ThreadPoolExecutor(1) as pool:
        job = pool.submit(kernel.run, stop)
        try:
            while wait([job], timeout=0.2).not_done:
                bar.set_description_str(titles.get(kernel.reached) or bar.desc)
        except KeyboardInterrupt:
            stop.set()
            raise
    try:
        chapters.fill(page, job.result()["outputs"])
    except execution.ChapterError as error:
        cause = COLOUR_CODE.sub("", str(error)).strip().splitlines()[-1]
        raise ValueError(
            f'the analysis stopped in "{titles.get(kernel.reached)}": {cause}'
        ) from None


def make(path: Path, settings: dict[str, object]) -> str:
    """The report on the study that `settings`, the names in the page's `example` cell, describe."""
    sections = _sections(chapters.read(path))
    (example,) = [cell for cell in sections["Settings"] if exercises.tagged(cell, "example")]
    typed = "\n".join(f"{name} = {value!r}" for name, value in settings.items())
    with tempfile.TemporaryDirectory() as folder:
        example.source += PREPARE.format(folder=str(Path.cwd()), results=folder) + typed
        _run(sections, Path(folder))
        tables = {file.name: file.read_bytes() for file in sorted(Path(folder).glob("*.csv"))}

    shown = {"The answer": []} | {key: sections[key] for key in sections if key not in UNSEEN}
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    template = jinja2.Template(
        Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True, trim_blocks=True
    )
    return template.render(
        study=", ".join(Path(file).resolve().name for file in settings["PATH"][:3])
        + ", ..." * (len(settings["PATH"]) > 3),
        sections=shown,
        settings=typed,
        tables={name: base64.b64encode(content).decode() for name, content in tables.items()},
        prose=lambda text: markdown.render(BOOK_LINK.sub(r"\1", text)),
    )
