"""Markov models and pair correlation for eye fixations.

Names load on first use, so that ``gazechain --help`` does not wait for pandas and Numba.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

_MODULES = {
    "bayes_factors": "evidence",
    "cross_validate": "evidence",
    "fit_chain": "fitting",
    "fit_predictor": "predictive",
    "load_dataset": "datasets",
    "pair_correlation": "pcf",
    "read_fixations": "reading",
    "score_scanpaths": "predictive",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"gazechain.{_MODULES[name]}"), name)
    if name.isidentifier() and find_spec(f"gazechain.{name}"):
        return import_module(f"gazechain.{name}")
    raise AttributeError(f"module 'gazechain' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
