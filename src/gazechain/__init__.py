"""Markov models and pair correlation for eye fixations.

Names load on first use, so that ``gazechain --help`` does not wait for pandas and Numba.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

_HOMES = {
    "Model": "models",
    "bayes_factors": "markov.evidence",
    "compare_conditions": "inference",
    "compare_models": "comparison",
    "cross_validate": "fitting",
    "fit_chain": "fitting",
    "fit_null": "fitting",
    "fit_predictor": "predictive",
    "load_dataset": "datasets",
    "order_effect": "inference",
    "pair_correlation": "pcf",
    "read_fixations": "reading",
    "score_scanpaths": "predictive",
}

if TYPE_CHECKING:  # type checkers and editors see the same names, with their real types
    from gazechain.comparison import compare_models as compare_models
    from gazechain.datasets import load_dataset as load_dataset
    from gazechain.fitting import cross_validate as cross_validate
    from gazechain.fitting import fit_chain as fit_chain
    from gazechain.fitting import fit_null as fit_null
    from gazechain.inference import compare_conditions as compare_conditions
    from gazechain.inference import order_effect as order_effect
    from gazechain.markov.evidence import bayes_factors as bayes_factors
    from gazechain.models import Model as Model
    from gazechain.pcf import pair_correlation as pair_correlation
    from gazechain.predictive import fit_predictor as fit_predictor
    from gazechain.predictive import score_scanpaths as score_scanpaths
    from gazechain.reading import read_fixations as read_fixations
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"gazechain.{_HOMES[name]}"), name)
        if name.isidentifier() and find_spec(f"gazechain.{name}"):
            return import_module(f"gazechain.{name}")
        raise AttributeError(f"module 'gazechain' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
