"""``gazechain analyse``. The analysis is the book's page, and the book's own tools run it."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from gazechain.commands import book, study, tell
from gazechain.files import replace_file

HELP = "Test order, conditions and clustering in a study, and write one HTML report."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    study.add_arguments(parser)
    add = parser.add_argument
    add("--pictures", type=Path, metavar="FOLDER", help="draw over pictures named as the images")
    add("--y-axis", choices=["down", "up"], help="the direction on the screen in which y grows")
    add(
        "--placement",
        choices=["centre", "fit", "stretch"],
        help="how a picture of another size lay in the window",
    )
    add("--draw", type=int, default=6, metavar="N", help="draw the regions of N images (6)")
    add("--folds", type=int, default=10, metavar="F", help="hold out observers in F groups (10)")
    add("--output", "-o", type=Path, required=True, metavar="FILE", help="the report, as .html")


def run(args: argparse.Namespace) -> int:
    home = book.find_book("analyse")
    from gazechain.checks import whole_number  # these are slow to import
    from gazechain.reading.pictures import find_pictures

    # Whatever can be refused is refused now, before the wait.
    if args.output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--output {args.output}: the report is HTML, so end its name in .html")
    study.check_target(args.output, args.files)
    for option, least in {"seed": 0, "folds": 2, "draw": 1}.items():
        whole_number(f"--{option}", getattr(args, option), least)
    fixations = study.read(args)
    if args.pictures:
        layout = {"window": args.window, "y_axis": args.y_axis, "placement": args.placement}
        find_pictures(args.pictures, fixations, **layout)

    settings = {
        "PATH": [str(file.expanduser()) for file in args.files],
        "COLUMNS": dict(args.column),
        "WINDOW": args.window and tuple(args.window),
        "SKIP_IMAGES": args.skip_image,
        "PICTURES": args.pictures and str(args.pictures.expanduser()),
        "Y_AXIS": args.y_axis,
        "PLACEMENT": args.placement,
        "DRAW": args.draw,
        "FOLDS": args.folds,
        "SEED": args.seed,
    }
    sys.path.insert(0, str(home / "book/_ext"))
    report = import_module("gazebook.report").make(home / "book/beyond/your-own-data.md", settings)
    replace_file(args.output.resolve(), report.encode(errors="replace"))
    tell(f"wrote {args.output}")
    return 0
