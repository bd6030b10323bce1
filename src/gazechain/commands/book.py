"""``gazechain book``."""

import argparse
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from gazechain.commands import tell
from gazechain.files import replace_file

HELP = "Write an editable copy of the book, keeping any file that is there, and build it."
STAMP = ".gazechain-version"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")


def _packaged_files(home: Path) -> list[Path]:
    """The book's files, relative to the folder that holds them."""
    paths = [home / "_config.yml", home / "_toc.yml", *sorted((home / "book").rglob("*"))]
    return [
        path.relative_to(home)
        for path in paths
        if path.is_file() and path.parent.name not in ("__pycache__", ".ipynb_checkpoints")
    ]


def _check_version(folder: Path, files: list[Path]) -> None:
    """Say if the folder came from another version, and stamp a new one with ours."""
    from importlib.metadata import version  # slow to import

    ours, stamp = version("gazechain"), folder / STAMP
    upgrade = "To upgrade, run gazechain book on a new folder, and copy your edits into that"
    if stamp.exists():
        if (theirs := stamp.read_text("utf-8").strip()) != ours:
            tell(f"{folder} came from gazechain {theirs}, and this is {ours}. {upgrade}")
        return

    # 0.1.0 left no stamp. A page or two of the user's own is not a copy; the chapters are.
    chapters = [file for file in files if file.suffix == ".md" and (folder / file).exists()]
    if (folder / "book/_ext/gazebook.py").exists() or len(chapters) >= 5:
        raise ValueError(
            f"{folder} came from gazechain 0.1.0, and will not build with {ours}: its pages import "
            f"modules that have moved. Nothing in it was changed. {upgrade}"
        )
    folder.mkdir(parents=True, exist_ok=True)
    replace_file(stamp, f"{ours}\n".encode())


def find_book(command: str) -> Path:
    """The folder that holds the book, in a clone or a wheel, if what runs it is installed."""
    if not find_spec("jupyter_book"):
        raise ValueError(
            f'gazechain {command} needs the "book" extra: run pip install ".[book]" in a clone, '
            "or add [book] to the wheel's name"
        )
    packages = Path(__file__).parents[2]
    return packages.parent if packages.name == "src" else packages / "gazechain_book"


def run(args: argparse.Namespace) -> int:
    home = find_book("book")
    files = _packaged_files(home)
    if args.folder.resolve() != home.resolve():
        _check_version(args.folder, files)
    for file in files:
        target, content = args.folder / file, (home / file).read_bytes()
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(target, content)
        elif target.read_bytes() != content:
            tell(f"keeping your version of {target}")
    build = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    return subprocess.call([*build, args.folder.resolve(), "-W", "-n", "--keep-going"])
