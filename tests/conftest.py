from pathlib import Path

import pytest
from hypothesis import settings

import gazechain
from gazechain.datasets import sources
from gazechain.simulation import simulate_study

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real():
    """A loader for the real data sets. It skips the test where they cannot be had."""

    def load(name):
        if sources.is_simulated():
            pytest.skip("needs the real data, and GAZECHAIN_DATA is 'simulated'")
        try:
            return gazechain.load_dataset(name)
        except sources.Unreachable:
            pytest.skip("needs the real data, and the download cannot be reached")

    return load


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def study():
    """A small simulated study: three images, seen by five observers in each of two conditions."""
    observers = {"a": list("ABCDE"), "b": list("FGHIJ")}
    return simulate_study([(-512, 512, -384, 384)] * 3, observers, length=14)


@pytest.fixture(scope="session")
def site():
    """The folder of the built site."""
    assert (ROOT / "_build/html/scorecard.csv").exists(), "run `make book` first"
    return ROOT / "_build/html"
