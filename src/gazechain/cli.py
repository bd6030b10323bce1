"""The ``gazechain`` command. Heavy imports wait until a subcommand needs them."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import gazechain


def _tell(message: str) -> None:
    print(f"gazechain: {message}", file=sys.stderr)


def _as_text(value: object) -> object:
    """Put an apostrophe before a name that a spreadsheet would run as a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def _replace(target: Path, content: bytes) -> None:
    """Write beside the target and then rename, so that a failure leaves it as it was."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / target.name
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def score(args: argparse.Namespace) -> int:
    """Print each image's Bayes factor as CSV."""
    output = args.output.resolve() if args.output else None
    if output and output.exists() and (not output.is_file() or output.samefile(args.file)):
        raise ValueError(f"--output {args.output} is the input or no plain file; choose another")
    if output and not output.parent.is_dir():
        raise ValueError(f"--output {args.output}: its folder does not exist; create it first")
    fixations = gazechain.read_fixations(args.file, columns=dict(args.column))
    if left_out := fixations.attrs["left_out"]:
        _tell(f"rows left out because they have no position: {left_out}")
    folds = gazechain.cross_validate(
        fixations, seed=args.seed, neighbours=args.neighbours, grid=args.paper, folds=args.folds
    )
    scores = gazechain.bayes_factors(folds)
    if unscored := scores["log2_bf"].isna().sum():
        _tell(f"images without a score: {unscored} of {len(scores)}; see the reason column")
    for name in ("image", "condition"):
        scores[name] = scores[name].map(_as_text)
    content = scores.to_csv(index=False, float_format="%.6f", lineterminator="\n").encode()
    if output:
        _replace(output, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    _tell("log2_bf is the null over the Markov model: negative values favour Markov")
    return 0


def book(args: argparse.Namespace) -> int:
    """Write an editable copy of the book, keeping any file that is there, and build it."""
    if not find_spec("jupyter_book"):
        raise ValueError(
            'the book needs the "book" extra: run pip install ".[book]" in a clone, '
            "or add [book] to the wheel's name"
        )
    packages = Path(__file__).parents[1]
    home = packages.parent if packages.name == "src" else packages / "gazechain_book"
    for path in [home / "_config.yml", home / "_toc.yml", *sorted((home / "book").rglob("*"))]:
        target = args.folder / path.relative_to(home)
        if not path.is_file() or path.parent.name in ("__pycache__", ".ipynb_checkpoints"):
            continue
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            _replace(target, path.read_bytes())
        elif target.read_bytes() != path.read_bytes():
            _tell(f"keeping your version of {target}")
    build = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    return subprocess.call([*build, args.folder.resolve(), "-W", "-n", "--keep-going"])


def _pair(text: str) -> tuple[str, str]:
    ours, _, theirs = text.partition("=")
    if not theirs:
        raise argparse.ArgumentTypeError(f"{text!r} should look like image=picture_shown")
    return ours.strip().lower(), theirs.strip()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gazechain", description="Markov models for eye fixations."
    )
    commands = parser.add_subparsers(required=True, metavar="{score,book}")

    scoring = commands.add_parser(
        "score",
        help=score.__doc__,
        description=f"{score.__doc__} Negative log2_bf favours the Markov model over the null.",
    )
    scoring.set_defaults(run=score)
    add = scoring.add_argument
    add("file", type=Path, metavar="FILE", help="fixations as CSV, TSV or xlsx")
    add("--paper", action="store_true", help="read densities off the authors' grid")
    add("--neighbours", type=int, metavar="N", help="assign by a vote of N neighbours")
    add("--seed", type=int, default=0, metavar="S", help="fix the random starts (0)")
    add("--folds", type=int, metavar="F", help="hold out observers in F groups")
    add("--output", "-o", type=Path, metavar="CSV", help="write here, on success only")
    add(
        "--column",
        type=_pair,
        action="append",
        default=[],
        metavar="OURS=YOURS",
        help="name a column: observer, image, condition, order, x, y or duration",
    )

    building = commands.add_parser("book", help=book.__doc__, description=book.__doc__)
    building.set_defaults(run=book)
    building.add_argument("folder", type=Path, metavar="FOLDER")
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run the command, and turn bad input into one line on standard error."""
    args = _parser().parse_args(argv)
    try:
        return args.run(args)
    except (ValueError, OSError) as error:
        _tell(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        _tell("interrupted")
        return 130
