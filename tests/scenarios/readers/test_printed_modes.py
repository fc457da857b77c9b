"""Public .env files, read and solved, against the wavenumbers that KRAKEN printed for them."""

import re
from dataclasses import replace

import numpy as np
import pytest

from seaduct.acoustics import modes
from seaduct.scenarios.readers import read_env


def printed(path):
    """Each mode's wavenumber, attenuation and group speed."""
    table = path.read_text().lower().split("group speed")[-1]
    return np.array(re.findall(r"(?m)^ *\d+ +(\S+) +(\S+) +\S+ +(\S+) *$", table), dtype=float).T


def solved(ocean, frequency, fastest):
    found = modes(ocean, frequency, 10, fastest).squeeze()
    return found["wavenumber"].values, found["group_speed"].values


def test_swellex_by_krakenc(shared):
    k, alpha, group = printed(shared / "data/swellex96/swellex_148Hz.prt")
    ours, speed = solved(read_env(shared / "data/swellex96/swellex_148Hz.env").ocean, 148, 1600)
    assert k.size == 16 and ours.real == pytest.approx(k, rel=5e-8)
    assert ours.imag == pytest.approx(alpha, rel=1e-4)
    assert speed == pytest.approx(group, abs=0.1)


def test_swellex_by_kraken(shared):
    # KRAKEN solves for the real part of 1/c², with c(1 + iη): a lossless ocean whose speeds are
    # c(1 + 1.5η²). It then adds a first-order loss to Im k², and prints two digits of it.
    k, alpha, _ = printed(shared / "data/swellex96/swellex_388Hz.prt")
    ocean = read_env(shared / "data/swellex96/swellex_388Hz.env").ocean
    layers = [
        replace(
            x, speed=x.speed * (1 + 1.5 * (np.array(x.attenuation) / 54.575) ** 2), attenuation=0
        )
        for x in ocean.seabed.layers
    ]
    lossless = replace(ocean, seabed=replace(ocean.seabed, attenuation=0, layers=layers))
    assert k.size == 51 and solved(lossless, 388, 1650)[0] == pytest.approx(
        np.sqrt(k**2 - alpha**2), rel=5e-7
    )
    ours, _ = solved(ocean, 388, 1650)
    assert ours.size == 51 and ours.imag[:30] == pytest.approx(alpha[:30], rel=0.05)


def test_fram_iv_with_profiles_that_are_linear_in_slowness_squared(shared):
    k, alpha, group = printed(shared / "data/toolbox/framiv_20Hz.prt")
    ours, speed = solved(read_env(shared / "data/toolbox/framiv.env").ocean, 20, 1504)
    assert k.size == 16 and ours.real == pytest.approx(k, rel=3e-7)
    assert ours.imag == pytest.approx(alpha, rel=0.02, abs=1e-15)
    assert speed == pytest.approx(group, abs=0.03)
