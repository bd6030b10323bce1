"""Let an author edit the chapters as notebooks, and change only the lines that were edited.

Jupytext writes each block of YAML in its own style. So before JupyterLab saves a chapter, every
block that still means the same gets back the text that it has on disk.
"""

import json
import re
from pathlib import Path

import yaml

HEADER = re.compile(r"(?s)\A---\n.*?\n---\n")
CELL_OPTIONS = re.compile(r"(?ms)^```\{code-cell\}[^\n]*\n(?:---\n.*?^---\n|(?::[^\n]*\n)+)?\n?")


def _meaning(options: str) -> str:
    """A cell's metadata, in one spelling."""
    _fence, _, block = options.partition("\n")
    metadata = yaml.safe_load(re.sub(r"(?m)^(---$|:)", "", block))
    return json.dumps(metadata, sort_keys=True, default=str)


def keep_layout(old: str, new: str) -> str:
    """The new text of a chapter, with the old text's header and its spelling of cells' options."""
    spellings: dict[str, list[str]] = {}
    for options in CELL_OPTIONS.findall(old):
        spellings.setdefault(_meaning(options), []).append(options)

    def as_it_was(options: re.Match) -> str:
        known = spellings.get(_meaning(options[0]), [options[0]])
        return known.pop(0) if len(known) > 1 else known[0]

    header = HEADER.match(old)
    body = CELL_OPTIONS.sub(as_it_was, HEADER.sub("", new))
    return header[0] + body if header else body.lstrip("\n")


def before_saving(model: dict, path: str, contents_manager: object) -> None:
    """The server's `pre_save_hook`. Jupytext hands it a chapter as text."""
    file = Path(contents_manager.root_dir, path.strip("/"))
    if file.suffix == ".md" and model.get("format") == "text" and file.exists():
        model["content"] = keep_layout(file.read_text("utf-8-sig"), model["content"])
