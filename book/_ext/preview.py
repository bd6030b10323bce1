"""Run one chapter as the build does, and print its filled prose and its outputs.

Figures are saved as PNG files in _build/preview, and their paths are printed in their place.
"""

import argparse
import base64
import shutil
import sys
from pathlib import Path

from gazebook import chapters, data, execution, inputs
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parents[2]


def show_output(output: NotebookNode, figure_path: Path) -> None:
    """Print an output as text, or save it if it is a figure."""
    content = output.get("data", {})
    if "image/png" in content:
        figure_path.write_bytes(base64.b64decode(content["image/png"]))
        print(f"[figure: {figure_path}]")
    else:
        print(output.get("text") or content.get("text/plain", ""))


def show(page: NotebookNode, folder: Path) -> None:
    """Print a filled page without its code."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for cell in page.cells:
        if cell.cell_type != "code":
            print(cell.source, end="\n\n")
            continue
        figure = chapters.figure_of(cell)
        for number, output in enumerate(cell.outputs, start=1):
            show_output(output, folder / f"{figure.get('name', cell.id)}-{number}.png")
        if figure:
            print(f"[caption: {figure['caption']}]\n")
    for label, answer in page.metadata.get("answers", {}).items():
        print(f"[answer to {label}: {answer['value']!r}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapter", type=Path, help="such as book/paper/1-introduction.md")
    path = parser.parse_args().chapter.resolve()
    in_book = path.relative_to(ROOT) if path.is_relative_to(ROOT) else Path(path.name)
    name = in_book.with_suffix("").as_posix()
    try:
        page = chapters.read(path)
        data.choose_source()
        runner = execution.Runner(ROOT / "_build/executed", inputs.fingerprint())
        runner.run({name: path}, {name: page})
    except (execution.ChapterError, OSError, ValueError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    show(page, ROOT / "_build/preview" / path.stem)


if __name__ == "__main__":
    main()
