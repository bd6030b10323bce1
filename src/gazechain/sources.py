"""Where data files come from: a verified download, a folder, or the simulator."""

import os
import warnings
from pathlib import Path

import requests

with warnings.catch_warnings(action="ignore"):  # in a notebook, tqdm asks for widgets
    import pooch

_HOST = "https://raw.githubusercontent.com"
ADDRESSES = {
    "colour": f"{_HOST}/cachelack/eyeFixationData/71fa65bad17e7e6a3fc8611e5db3588850cea77e",
    "potsdam": f"{_HOST}/noashin/local_global_attention_model/"
    "531e6a4cc1dc364a6a4168de1b9f972727a8aeb1/DATA/fixations",
    "osie": f"{_HOST}/NUS-VIP/predicting-human-gaze-beyond-pixels/"
    "4a467890fcb40a2fec04cdded552760942bac7a4/data/eye",
}
CHECKSUMS = dict(
    line.split() for line in Path(__file__).with_name("checksums.txt").read_text().splitlines()
)
_WAYS = (
    "Leave GAZECHAIN_DATA unset to download the data, set it to a folder that holds them, "
    "or set it to 'simulated'."
)


class Unreachable(ConnectionError):
    """The download's host did not answer."""


def source() -> str:
    """The value of ``GAZECHAIN_DATA``: empty (download), a folder, or ``simulated``."""
    return os.environ.get("GAZECHAIN_DATA", "")


def is_simulated() -> bool:
    """Whether the data sets are being replaced by simulated ones."""
    return source() == "simulated"


def fetch(name: str) -> Path:
    """The local path of a data file such as ``colour/data.csv``, downloaded if need be."""
    if source():
        path = Path(source()).expanduser() / name
        if not path.is_file():
            raise FileNotFoundError(f"{path} does not exist. {_WAYS}")
        return path
    dataset, _, rest = name.partition("/")
    target = pooch.os_cache("gazechain") / name
    try:  # pooch moves a download into place only when it is whole and its checksum is right
        pooch.retrieve(
            f"{ADDRESSES[dataset]}/{rest}",
            CHECKSUMS[name],
            fname=target.name,
            path=target.parent,
            progressbar=True,
        )
    except requests.RequestException as error:
        raise Unreachable(f"Could not download {name} ({error}). {_WAYS}") from error
    return target
