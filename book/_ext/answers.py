"""Print students' answers to a week's assignment as CSV, by running its solutions for each."""

import argparse
import csv
import sys
import threading
from contextlib import redirect_stdout
from pathlib import Path

from gazebook import chapters, data, execution, exercises

from gazechain.datasets import sources

ROOT = Path(__file__).resolve().parents[2]


def answers_of(path: Path, student: str) -> dict[str, dict]:
    """What the solutions of an assignment give for one student number."""
    page = chapters.read(path)
    (example,) = [cell for cell in page.cells if exercises.tagged(cell, "example")]
    example.source = f"STUDENT = {student!r}"
    kernel = execution.Kernel(path, chapters.steps(page), results=Path())
    with redirect_stdout(sys.stderr):
        return kernel.run(threading.Event())["answers"]


def written(value: object) -> str:
    """An answer, with four significant digits to each measured number."""
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def student_number(text: str) -> str:
    if not text[:1].isalnum():  # a spreadsheet would run it as a formula
        raise argparse.ArgumentTypeError(f"{text!r} does not start with a letter or a digit")
    return text


def main() -> None:
    weeks = {path.stem[-1]: path for path in sorted(ROOT.glob("book/assignments/week-?.md"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("week", choices=weeks)
    parser.add_argument("students", nargs="+", type=student_number, metavar="STUDENT")
    chosen = parser.parse_args()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    try:
        asked_for_real = not sources.is_simulated()
        with redirect_stdout(sys.stderr):
            data.choose_source()
        if asked_for_real and sources.is_simulated():
            sys.exit("Answers from simulated data would not be your students', so there are none.")
        kind = "real" if asked_for_real else "simulated"
        writer.writerow(["student", "exercise", "answer", "data"])
        for student in chosen.students:
            for label, answer in answers_of(weeks[chosen.week], student).items():
                writer.writerow([student, label, written(answer["value"]), kind])
            sys.stdout.flush()
    except (execution.ChapterError, OSError, ValueError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
