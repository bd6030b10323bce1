"""``gazechain score``."""

import argparse
import sys
import warnings
from pathlib import Path

import gazechain
from gazechain.commands import replace_file, study, tell

HELP = "Print each image's Bayes factor as CSV. Negative log2_bf favours the Markov model."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    study.add_arguments(parser)
    add = parser.add_argument
    add("--paper", action="store_true", help="read densities off the authors' grid")
    add("--neighbours", type=int, metavar="N", help="assign by a vote of N neighbours")
    add("--seed", type=int, default=0, metavar="S", help="fix the random starts (0)")
    add("--folds", type=int, metavar="F", help="hold out observers in F groups")
    add("--output", "-o", type=Path, metavar="FILE", help="write csv, tsv or xlsx, on success only")


def run(args: argparse.Namespace) -> int:
    from gazechain.commands import output  # it needs pandas, which --help must not wait for

    if args.output:
        output.check_target(args.output, args.files)
    fixations = study.read(args)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "gaps leave only")  # reading has said so
        folds = gazechain.cross_validate(
            fixations, seed=args.seed, neighbours=args.neighbours, grid=args.paper, folds=args.folds
        )
    scores = gazechain.bayes_factors(folds)
    if unscored := scores["log2_bf"].isna().sum():
        tell(f"images without a score: {unscored} of {len(scores)}; see the reason column")
    if args.output:
        replace_file(args.output.resolve(), output.as_bytes(scores, args.output.suffix))
    else:
        sys.stdout.buffer.write(output.as_bytes(scores))
        sys.stdout.flush()
    tell("log2_bf is the null over the Markov model: negative values favour Markov")
    return 0
