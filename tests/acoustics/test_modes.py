from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import simpson, solve_ivp
from scipy.optimize import brentq

from seaduct.acoustics import Layer, Ocean, Seabed, SoundSpeed, UnsupportedError, modes

WATER = SoundSpeed([0], [1500])
LOSS = 1 / (40 * np.pi * np.log10(np.e))


@pytest.mark.parametrize(("seabed", "shift"), [(Seabed.rigid(), 0.5), (Seabed.vacuum(), 0)])
def test_ideal_waveguide(seabed, shift):
    found = modes(Ocean(WATER, 100, seabed, False), 410).squeeze("frequency")
    k0 = 2 * np.pi * 410 / 1500
    vertical = (np.arange(1, int(k0 * 100 / np.pi + shift) + 1) - shift) * np.pi / 100
    k = np.sqrt(k0**2 - vertical**2)
    np.testing.assert_allclose(found.wavenumber, k, rtol=1e-9)
    np.testing.assert_allclose(found.group_speed, 1500 * k / k0, rtol=1e-5)
    shape = np.sqrt(2 / 100) * np.sin(np.outer(vertical, found.depth))
    np.testing.assert_allclose(found["shape"], shape, atol=1e-8)


@given(st.floats(10, 3000), st.floats(20, 400), st.floats(1520, 4000), st.floats(1.1, 2.8))
def test_pekeris_waveguide(frequency, depth, speed, density):
    found = modes(Ocean(WATER, depth, Seabed(speed, density), False), frequency, depth=1.0)
    k0, kb = 2 * np.pi * frequency / 1500, 2 * np.pi * frequency / speed
    top = np.sqrt(k0**2 - kb**2)

    def phase(q, m):
        return q * depth + np.arctan2(density * q, np.sqrt(max(top**2 - q**2, 0))) - m * np.pi

    count = int(top * depth / np.pi + 0.5)
    vertical = np.array([brentq(phase, 0, top, (m + 1,), 1e-15) for m in range(count)])
    np.testing.assert_allclose(found.wavenumber[0], np.sqrt(k0**2 - vertical**2), rtol=1e-10)


def test_lossy_and_leaky_roots_solve_the_characteristic_equation():
    ocean = Ocean(WATER, 100, Seabed(1800, 1.97, 0.94), False)
    k = modes(ocean, 500, max_phase_speed=3000).wavenumber.values[0]
    omega = 2 * np.pi * 500
    q = np.sqrt((omega / 1500) ** 2 - k**2)
    gamma = np.sqrt(k**2 - (omega / (1800 * (1 + 0.94j * LOSS))) ** 2)
    np.testing.assert_allclose(np.tan(100 * q), -1.97 * q / gamma, rtol=1e-8)
    assert np.array_equal(np.ceil(100 * q.real / np.pi), np.arange(1, k.size + 1))
    assert np.all(k.imag < 0) and 2900 < omega / k[-1].real < 3050


def test_gradients_and_a_slow_layer_against_an_ode_solver():
    profile = SoundSpeed([0, 20, 20, 60], [1530, 1520, 1505, 1495])
    layer = Layer(8, (1460, 1640), 1.4, (0.1, 0.6))
    found = modes(Ocean(profile, 60, Seabed(1750, 1.9, 0.5, [layer]), False), 300)
    omega = 2 * np.pi * 300
    media = [
        (20, 1, lambda t: 1530 - 10 * t),
        (40, 1, lambda t: 1505 - 10 * t),
        (8, 1.4, lambda t: (1460 + 180 * t) * (1 + 1j * LOSS * (0.1 + 0.5 * t))),
    ]

    def mismatch(k):
        state = np.array([0, 1], complex)
        for h, rho, speed in media:

            def rate(z, y, h=h, rho=rho, speed=speed):
                return [rho * y[1], (k**2 - (omega / speed(z / h)) ** 2) * y[0] / rho]

            state = solve_ivp(rate, (0, h), state, "DOP853", rtol=1e-11, atol=1e-14).y[:, -1]
        return state[1] + np.sqrt(k**2 - (omega / (1750 * (1 + 0.5j * LOSS))) ** 2) / 1.9 * state[0]

    for k in found.wavenumber.values[0, ::3]:
        assert abs(mismatch(k)) < 3e-3 * abs(mismatch(k + 1e-6))  # so k is within 3e-9


def test_modes_that_loss_mixes_stay_orthonormal():
    layers = [Layer(23.5, (1572, 1593), 1.76, 0.3), Layer(300, (1881, 2400), 2.06, 0.2)]
    ocean = Ocean(
        SoundSpeed([0, 30, 216], [1521, 1495, 1488]), 216, Seabed(2500, 2.66, 0.1, layers)
    )
    lossless = Seabed(2500, 2.66, 0, [replace(layer, attenuation=0) for layer in layers])
    products = 0
    for top, bottom, density in [(0, 216, 1), (216, 239.5, 1.76), (239.5, 539.5, 2.06)]:
        found = modes(ocean, 200, np.linspace(top, bottom, 1201)).squeeze("frequency")
        shape = found["shape"].values
        products += simpson(shape[:, None] * shape / density, x=found.depth.values)
    gamma = np.sqrt(found.wavenumber.values**2 - (400 * np.pi / (2500 * (1 + 0.1j * LOSS))) ** 2)
    products += np.outer(shape[:, -1], shape[:, -1]) / (2.66 * np.add.outer(gamma, gamma))
    np.testing.assert_allclose(products, np.eye(len(shape)), atol=1e-4)
    assert len(shape) == modes(replace(ocean, seabed=lossless), 200).mode.size


@pytest.mark.parametrize("absorption", [False, True])
def test_twin_ducts_each_keep_their_own_mode(absorption):
    profile = SoundSpeed([0, 50, 100, 150, 200], [1520, 1490, 1520, 1490, 1520])
    found = modes(Ocean(profile, 200, Seabed(1700, 1.8, 0.5), absorption), 1000).squeeze()
    assert np.ptp(found.wavenumber.values[:2].real) < 1e-9
    shape = found["shape"].values[:10]
    products = simpson(shape[:, None] * shape, x=found.depth.values)
    np.testing.assert_allclose(products, np.eye(10), atol=1e-3)


def test_group_speed_is_the_slope_of_the_dispersion_curve(reference):
    found = modes(reference("elba")[0], [299.99, 300, 300.01], depth=10.0)
    slope = (found.wavenumber[2] - found.wavenumber[0]).real / (2 * np.pi * 0.02)
    np.testing.assert_allclose(found.group_speed[1], 1 / slope, rtol=1e-6)


def test_frequencies_below_cut_off_have_no_modes(reference):
    ocean = reference("savex")[0]
    assert modes(ocean, 3).mode.size == 0
    assert modes(ocean, [3, 10, 200]).wavenumber.count("mode").values.tolist() == [0, 1, 15]


def test_a_seabed_slower_than_the_water_has_only_leaky_modes(reference):
    ocean = reference("mud")[0]
    assert modes(ocean, 300).mode.size == 0
    assert modes(ocean, 300, max_phase_speed=1512).mode.size == 4
    with pytest.raises(UnsupportedError, match="lower max_phase_speed"):
        modes(ocean, 300, max_phase_speed=1600)  # past the angle that it doesn't reflect at all


def test_limits_are_refused():
    ocean = Ocean(WATER, 5000, Seabed(1800, 2))
    with pytest.raises(UnsupportedError, match="wavelengths deep"):
        modes(ocean, 1e5)
    with pytest.raises(UnsupportedError, match="fewer depths"):
        modes(ocean, np.linspace(4000, 5000, 100))
