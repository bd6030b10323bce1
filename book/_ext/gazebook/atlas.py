"""The files that the atlas loads in the browser: its data, and small pictures."""

import json
import shutil
from pathlib import Path

from joblib import Parallel, delayed

from gazebook.inputs import digest
from gazechain import plots

LONGEST_SIDE = 640  # pixels


def _with_picture(entry: dict, folder: Path) -> dict:
    """Save what lies behind an entry's fixations, and add its file name and label."""
    backdrop = plots.backdrop(entry["image"], entry["condition"])
    kind = "photograph" if backdrop.is_photograph else "density"
    name = f"{kind}-{entry['image']}-{entry['condition']}.jpg"
    backdrop.picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    backdrop.picture.save(folder / name, quality=80)
    return entry | {"picture": name, "label": backdrop.label}


def write(findings: dict, folder: Path, *, fingerprint: str, record: Path) -> None:
    """Fill `folder` from the atlas chapter's findings, unless `record` says that it is fresh."""
    version = digest(findings, fingerprint)
    if (folder / "data.js").exists() and record.exists() and record.read_text() == version:
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    entries = Parallel(-1, prefer="threads")(
        delayed(_with_picture)(entry, folder) for entry in findings["entries"]
    )
    data = json.dumps(findings | {"entries": entries}, separators=(",", ":"))
    (folder / "data.js").write_text(f"const ATLAS = {data};\n")
    record.write_text(version)
