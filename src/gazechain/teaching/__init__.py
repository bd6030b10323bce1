"""What the book's notebooks need in class: a self-check, and each student's own images."""

import base64
import hashlib
import json

from gazechain.checks import whole_number
from gazechain.datasets import DATASETS
from gazechain.datasets.sources import is_simulated
from gazechain.teaching.hints import what_is_off


def images_for(student: int | str, count: int) -> list[int]:
    """The images of the colour data that a student number picks, on any computer.

    Capitals, spaces and leading zeros in the number make no difference. A smaller ``count``
    gives the first few of a larger one.
    """
    images = range(1, DATASETS["colour"].images + 1)
    if whole_number("count", count, least=1) > len(images):
        raise ValueError(f"there are only {len(images)} images, so count cannot be {count}")
    number = "".join(str(student).split()).upper()
    if not isinstance(student, int | str) or not number:
        raise ValueError(f'give your student number in quotes, as in "1234567", not {student!r}')

    def place_in_queue(image: int) -> bytes:
        return hashlib.sha256(f"{number.lstrip('0')}/{image}".encode()).digest()

    return sorted(images, key=place_in_queue)[:count]


def seal(value: object, example: dict[str, str]) -> str:
    """The key that :func:`check` takes. It hides an answer from a glance, and is no secret."""
    content = json.dumps([value, example, is_simulated()], separators=(",", ":"))
    return base64.b64encode(content.encode()).decode()


def check(answer: object, key: str, variables: dict) -> None:
    """Say whether an exercise's ``answer`` is right, or what is off, without giving it away.

    The ``key`` holds the book's answer, with the example and the kind of data that gave it.
    ``variables`` are the notebook's ``globals()``, which show whether the example has changed.
    """
    expected, example, was_simulated = json.loads(base64.b64decode(key))
    changed = [
        f"{name} = {value}" for name, value in example.items() if repr(variables.get(name)) != value
    ]
    hint = what_is_off(answer, expected)
    if answer is ... or (isinstance(answer, list | tuple) and any(x is ... for x in answer)):
        print("Not answered yet: replace each ... in the cell above, run it, and check again.")
    elif is_simulated() != was_simulated:
        theirs, yours = ("simulated", "real") if was_simulated else ("real", "simulated")
        print(f"Not checked: this check was made on the {theirs} data, and yours are {yours}.")
    elif not hint:
        print("Correct, for the book's example." if changed else "Correct.")
    elif changed:
        print(
            "Not checked: this check knows only the book's example. "
            f"To use it, set {', '.join(changed)} near the top, and run all the cells again."
        )
    else:
        print(f"Not yet: {hint}")
