import numpy as np
import oracle
from hypothesis import given
from hypothesis import strategies as st

from gazechain.strays import find_background


@given(st.integers(0, 999), st.integers(3, 200))
def test_the_background_and_the_strays_are_the_oracles(seed, n):
    points = np.random.default_rng(seed).standard_t(1.5, (n, 2)) * [100, 40]  # at every distance
    background, is_stray = find_background(points)
    wide, is_kept = oracle.background(points)
    assert (is_stray != is_kept).all() and (background.are_strays(points) == is_stray).all()
    mixed = background.mix_into(np.full(n, -12.0), points)
    np.testing.assert_allclose(np.exp(mixed), 0.99 * np.exp(-12) + 0.01 * wide.pdf(points))
