import numba
import numpy as np
import pytest

from seaduct.acoustics.lanemath import decay_root, right_root, total, travel, travel_root
from seaduct.acoustics.simd import fetch, load, madd, rough_log2, size, stash, store, where


@numba.njit
def evaluate(z, out):
    a = load(z, 0)
    narrow = np.empty(16, np.float32)
    stash(narrow, 0, a)
    results = (
        (2.0 - a) * a / (a + 1j),
        madd(a, 2 - 1j, a),
        where(a.real > a.imag, a, 3.0),
        travel(a),
        right_root(a),
        decay_root(a),
        travel_root(a),
        fetch(narrow, 0, 1j) * load(z.real.copy(), 0),
    )
    for row, result in enumerate(results):
        store(out[row], 0, result)
    store(out[8], 0, rough_log2(size(a)))
    return total(a)


@pytest.mark.parametrize("seed", range(5))
def test_lanes_agree_with_numpy(seed):
    random = np.random.default_rng(seed)
    z = random.normal(0, 10**seed, 8) + 1j * random.normal(0, 20, 8)
    out = np.empty((9, 8), complex)
    assert evaluate(z, out) == pytest.approx(z.sum())
    exact = [(2 - z) * z / (z + 1j), z * (3 - 1j), np.where(z.real > z.imag, z, 3), np.exp(-1j * z)]
    np.testing.assert_allclose(out[:5], [*exact, np.sqrt(z)], rtol=1e-10)
    np.testing.assert_allclose(out[5:7] ** 2, [z, z], rtol=1e-12)
    assert np.all(out[5].real + out[5].imag > 0) and np.all(out[6].real > out[6].imag)
    np.testing.assert_allclose(out[7], z * z.real, rtol=1e-6)
    np.testing.assert_allclose(out[8], np.log2(abs(z.real) + abs(z.imag)), atol=0.09)
