"""Which column plays which part. The names themselves are data, in ``names.toml``."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.resources import files

from gazechain.table import COLUMNS, REQUIRED

Chosen = Mapping[str, str | int | None]  # the user's word on each part: a name, a number or none

_DATA = tomllib.loads(files(__package__).joinpath("names.toml").read_text("utf-8"))
_LISTS = _DATA["columns"]
_POSITION = _LISTS.pop("position")
_LISTS |= {axis: [names.replace("@", axis) for names in _POSITION] for axis in "xy"}

PARTS = [*COLUMNS, "onset", "event", "eye", "valid", "trial"]
#: The usual names of each column, without letter case, spaces, punctuation or a (unit).
NAMES = {part: " ".join(_LISTS[part]) for part in PARTS}
_RANKS = {
    part: {name: rank for rank, names in enumerate(_LISTS[part]) for name in names.split()}
    for part in PARTS
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without letter case, spaces, punctuation or a (unit)."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def looks_like(kind: str, text: object) -> bool:
    """Whether a name or a value fits one of the patterns in ``names.toml``."""
    letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(text)).casefold())
    return bool(re.fullmatch(_DATA["patterns"][kind], letters))


def remedy(part: str) -> str:
    return f"name it with --column {part}=NAME, or columns={{{part!r}: NAME}} in Python"


def _named(names: list[str], wanted: str, by_number: bool) -> list[int]:
    """The columns that the user may mean: by name, or else by number, counting from 1."""
    return (
        [i for i, name in enumerate(names) if name == wanted]
        or [i for i, name in enumerate(names) if name.casefold() == wanted.casefold()]
        or [i for i in range(len(names)) if by_number and str(i + 1) == wanted]
    )


def candidates(header: Sequence, chosen: Chosen, by_number: bool = True) -> dict[str, list[int]]:
    """For each part, the positions in ``header`` that could play it, best first."""
    names = [str(name).strip() for name in header]
    found = {
        part: [] if wanted is None else _named(names, str(wanted).strip(), by_number)
        for part, wanted in chosen.items()
    }
    taken = {i for positions in found.values() for i in positions}
    free = {i: plain(name) for i, name in enumerate(names) if i not in taken}
    for part in PARTS:
        if part not in chosen:
            # Of one measure in two units, pixels beat fractions of the screen.
            rank = {
                i: (_RANKS[part][name], looks_like("fraction", names[i]))
                for i, name in free.items()
                if name in _RANKS[part]
            }
            ranked = sorted(rank, key=rank.__getitem__)
            found[part] = [i for i in ranked if part not in COLUMNS or rank[i] == rank[ranked[0]]]
    return found


def choose(header: Sequence, chosen: Chosen, required: Sequence[str] = REQUIRED) -> dict[str, int]:
    """The position of each column to read, under the name that it will have.

    Every column that may name the event or the trial, or be a condition, is read. Those get
    names such as ``"trial: TRIAL_LABEL"``, and their values decide later.
    """
    found = candidates(header, chosen)
    positions: dict[str, int] = {}
    for part in PARTS:
        if len(found[part]) > 1 and part in COLUMNS:
            rivals = " or ".join(repr(header[i]) for i in found[part])
            raise ValueError(f"the {part} column could be {rivals}; {remedy(part)}")
        if not found[part] and (part in required or chosen.get(part) is not None):
            wanted = f"column {chosen[part]!r}" if chosen.get(part) else f"{part} column"
            hint = ""
            if part == "image" and found["trial"]:
                hint = " (a trial number is not an image: trials may come in any order)"
            if part == "observer":
                hint = " (if each observer has a file, give them all, or their folder)"
            raise ValueError(f"no {wanted} among {list(header)[:30]}{hint}; {remedy(part)}")
        if part in ("event", "trial"):
            positions |= {f"{part}: {header[i]}": i for i in found[part]}
        elif found[part]:
            positions[part] = found[part][0]
    unused = (i for i in range(len(header)) if i not in positions.values())
    return positions | {
        f"grouping: {header[i]}": i for i in unused if looks_like("grouping", header[i])
    }
