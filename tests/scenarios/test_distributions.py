import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from seaduct.scenarios import Fixed, LogUniform, Normal, Uniform
from seaduct.scenarios.distributions import Index
from seaduct.scenarios.streams import uniforms


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Uniform(-2, 5), stats.uniform(-2, 7)),
        (LogUniform(50, 6000), stats.loguniform(50, 6000)),
        (Normal(100, 3), stats.truncnorm(-4, 4, 100, 3)),
    ],
)
def test_distributions_agree_with_scipy(ours, theirs):
    probability = np.linspace(0, 1, 41)
    values = ours.quantile(probability)
    np.testing.assert_allclose(values, theirs.ppf(probability), rtol=1e-9)
    np.testing.assert_allclose(ours.cdf(values), probability, atol=1e-9)
    np.testing.assert_allclose(ours.log_density(values[1:-1]), theirs.logpdf(values[1:-1]))
    assert ours.support == pytest.approx(theirs.support())
    assert ours.centre == pytest.approx(theirs.median())
    assert ours.sd == pytest.approx(theirs.std(), rel=1e-3)
    assert (ours.log_density(np.add(ours.support, [-1e-6, 1e-6])) == -np.inf).all()
    assert stats.kstest(ours.draw(np.random.default_rng(0), 2000), theirs.cdf).pvalue > 0.01


def test_fixed_numbers_and_indices():
    assert Fixed(3).draw(np.random.default_rng(0), 2).tolist() == [3, 3]
    assert Fixed(3).log_density([3, 3.1]).tolist() == [0, -np.inf]
    assert Index(3).quantile([0, 0.34, 0.99, 1]).tolist() == [0, 1, 2, 2]


@given(st.integers(0, 2**64 - 1), st.integers(0, 500), st.integers(1, 20))
def test_a_stream_is_the_same_wherever_it_is_entered(seed, start, count):
    whole = uniforms(seed, "array.tilt", 0, start + count)
    assert uniforms(seed, "array.tilt", start, count).tolist() == whole[start:].tolist()
    assert uniforms(seed, "array.bow", start, 1) != whole[start]
