"""The files that the atlas loads in the browser: its data, and small photographs."""

import json
import shutil
from pathlib import Path

from joblib import Parallel, delayed

from gazechain.plots import shown_photograph


def _save_photograph(entry: dict, folder: Path) -> dict:
    picture = shown_photograph(entry["image"], entry["condition"])
    if picture is None:
        return entry
    name = f"{entry['image']}-{entry['condition']}.jpg"
    picture.thumbnail((640, 640))
    picture.save(folder / name, quality=80)
    return entry | {"photograph": name}


def write(findings: dict, folder: Path, version: str) -> None:
    """Fill `folder` from the atlas chapter's findings, unless it already has this version."""
    stamp = folder.parents[2] / "executed/atlas-version"
    if (folder / "data.js").exists() and stamp.exists() and stamp.read_text() == version:
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    entries = Parallel(-1, prefer="threads")(
        delayed(_save_photograph)(entry, folder) for entry in findings["entries"]
    )
    data = json.dumps(findings | {"entries": entries}, separators=(",", ":"))
    (folder / "data.js").write_text(f"const ATLAS = {data};\n")
    stamp.write_text(version)
