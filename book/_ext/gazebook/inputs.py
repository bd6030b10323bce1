"""What a chapter's result depends on, besides the files that `probe` sees it read."""

import hashlib
import os
import re
from importlib import metadata
from pathlib import Path

import gazechain
from gazebook.probe import stamp
from gazechain import plots
from gazechain.datasets import sources

QUOTED_FILE_NAME = re.compile(r"""["']([^"'\n]+\.\w+)["']""")


def digest(*parts: object) -> str:
    """A short text that changes when any of the parts does."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def package_folder() -> Path:
    """Where gazechain is installed."""
    return Path(gazechain.__file__).parent


def _contents(folder: Path) -> list[tuple[str, bytes]]:
    files = [path for path in sorted(folder.rglob("*")) if "__pycache__" not in path.parts]
    return [(str(path.relative_to(folder)), path.read_bytes()) for path in files if path.is_file()]


def fingerprint() -> str:
    """A digest of what all chapters share: code, libraries, data and settings."""
    code = _contents(package_folder()), _contents(Path(__file__).parent)
    libraries = sorted(
        {f"{library.name} {library.version}" for library in metadata.distributions()}
    )
    data = [sources.source()]
    if sources.source():  # downloads need no stamps, because their checksums fix them
        folder = sources.folder()
        data += [stamp(str(folder / name)) for name in sources.CHECKSUMS]
    return digest(code, libraries, data, plots.photograph_setting())


def named_files(steps: list[str], folder: Path) -> list[str]:
    """The stamps of the files that code names in quotes.

    This covers what `probe` cannot see: a file read by a worker process or by compiled code.
    """
    names = QUOTED_FILE_NAME.findall("\n".join(steps))
    return [stamp(str(folder / os.path.expanduser(name))) for name in names]
