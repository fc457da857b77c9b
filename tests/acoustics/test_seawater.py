import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import Absorption, Ocean, Seabed, Section, SoundSpeed, seawater

PROFILE = SoundSpeed([0, 100], [1500, 1520])


def ocean(absorption, profile=PROFILE):
    return Ocean(profile, 100, Seabed(1800, 2), absorption)


def test_unesco_check_values():
    # Fofonoff and Millard (1983), whose temperatures are IPTS-68.
    assert seawater.chen_millero(40 / 1.00024, 40, 10_000) == pytest.approx(1731.995, abs=5e-4)
    assert seawater.depth_from_pressure(10_000, 30) == pytest.approx(9712.653, abs=5e-4)


def test_teos10_check_value():
    # IAPWS R13-08, table 8. It takes pure water from IAPWS-95, and gsw from a fit to that.
    assert seawater.teos10(0, 35, 0) == pytest.approx(1449.00246, abs=0.03)


@given(st.floats(0, 30), st.floats(30, 40), st.floats(0, 1000))
def test_the_two_equations_agree(temperature, salinity, pressure):
    old = seawater.chen_millero(temperature, salinity, pressure)
    assert seawater.teos10(temperature, salinity, pressure, 34, 24) == pytest.approx(old, abs=0.4)


@given(st.floats(0, 12_000), st.floats(-90, 90))
def test_pressure_and_depth_are_inverses(depth, latitude):
    pressure = seawater.pressure_from_depth(depth, latitude)
    assert seawater.depth_from_pressure(pressure, latitude) == pytest.approx(depth, abs=1e-4)


@pytest.mark.parametrize(("t", "km"), [(4, 0), (4, 2), (10, 0), (22, 0.1)])
def test_absorption_is_near_the_simpler_law_of_ainslie_and_mccolm(t, km):
    f = np.geomspace(0.1, 1000, 30)
    f1, f2 = 0.78 * np.exp(t / 26), 42 * np.exp(t / 17)
    simpler = f**2 * (
        0.106 * f1 / (f1**2 + f**2)
        + 0.52 * (1 + t / 43) * f2 / (f2**2 + f**2) * np.exp(-km / 6)
        + 0.00049 * np.exp(-t / 27 - km / 17)
    )
    assert seawater.francois_garrison(1000 * f, 1000 * km, t) == pytest.approx(simpler, rel=0.1)


def test_water_attenuation_is_in_nepers_per_metre():
    f, z = [100, 1000, 10_000], [0, 100]
    assert not seawater.water_attenuation(ocean(False), f, z).any()

    loss = seawater.water_attenuation(ocean(Absorption(4, 34, 7.9)), f, z)
    assert loss.shape == (3, 2)
    db_per_km = -20 * np.log10(np.exp(-1000 * loss[2, 1]))
    assert db_per_km == pytest.approx(seawater.francois_garrison(10_000, 100, 4, 34, 7.9))

    for profile in PROFILE, Section([0], [PROFILE]):
        loss = seawater.water_attenuation(ocean(0.01, profile), f, z)
        assert -20 * np.log10(np.exp(-1.52 * loss[1, 1])) == pytest.approx(0.01)
