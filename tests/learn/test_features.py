import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.learn import gcc, scm
from seaduct.learn.features import pairs


def spectra(*shape, seed=0):
    parts = np.random.default_rng(seed).standard_normal((*shape, 2), np.float32)
    return parts.view(np.complex64)[..., 0]


def matrices(pressure):
    first, second = pairs(pressure.shape[-1])
    wide = pressure.astype(complex)
    return np.einsum("nsfj,nsfk->nfjk", wide, wide.conj())[..., first, second]


@pytest.mark.parametrize("elements", [1, 7, 16, 70])
@pytest.mark.parametrize("snapshots", [1, 3])
def test_features_are_the_papers_equations(elements, snapshots):
    pressure = spectra(4, snapshots, 5, elements)
    matrix, power = matrices(pressure), (abs(pressure) ** 2).sum(axis=(1, 3))[..., None]
    for features, divisor in (scm, power), (gcc, abs(matrix)):
        found = features(pressure).view(np.complex64).reshape(matrix.shape)
        np.testing.assert_allclose(found * divisor / power, matrix / power, atol=5e-7)


def test_the_papers_array_has_22032_features():
    assert scm(spectra(2, 1, 81, 16)).shape == (2, 22032)


@given(st.integers(0, 99), st.floats(-30, 30), st.sampled_from([scm, gcc]))
def test_the_source_and_its_level_drop_out(seed, level, features):
    field, source = spectra(2, 1, 6, 16, seed=seed), spectra(2, 1, 6, 1, seed=seed + 1)
    np.testing.assert_allclose(features(field * source * 10**level), features(field), atol=1e-5)


def test_a_covariances_eigenvectors_give_its_features():
    pressure = spectra(1, 20, 3, 7)
    values, vectors = np.linalg.eigh(np.einsum("sfj,sfk->fjk", pressure[0], pressure[0].conj()))
    scaled = (vectors * np.sqrt(values)[:, None]).transpose(2, 0, 1)[None]
    np.testing.assert_allclose(scm(scaled), scm(pressure), atol=1e-5)


@pytest.mark.parametrize("features", [scm, gcc])
def test_dead_elements_and_silent_frequencies_give_zeros(features):
    pressure = spectra(1, 1, 3, 7)
    pressure[..., 2] = pressure[:, :, 1] = 0
    found = features(pressure).view(np.complex64).reshape(3, -1)
    dead = np.any(np.array(pairs(7)) == 2, axis=0)
    assert not found[1].any() and not found[:, dead].any() and found[0, ~dead].all()


def test_nothing_is_written_outside_out():
    room = np.full((4, 3 * 7 * 8), 9, np.float32)
    scm(spectra(2, 1, 3, 7), room[1:3])
    assert (room[[0, 3]] == 9).all() and (abs(room[1:3]) <= 1).all()


def test_bad_input_is_named():
    pressure = spectra(3, 1, 2, 7)
    with pytest.raises(InputError, match="snapshot, frequency, element"):
        scm(pressure[0])
    with pytest.raises(InputError, match="float32"):
        scm(pressure, np.empty((3, 112)))
    with pytest.raises(InputError, match="256 elements"):
        scm(spectra(1, 1, 1, 300))
    pressure[2, 0, 1, 6] = np.nan
    with pytest.raises(InputError, match="sample 2"):
        gcc(pressure)
