import numpy as np
import pytest

from seaduct.acoustics import Bathymetry, Ocean, Seabed, SoundSpeed

PROFILES = {
    "summer": [
        [0, 1532], [10, 1531], [25, 1524], [50, 1517.5], [100, 1515], [200, 1514], [450, 1513.5],
        [700, 1516.5], [1000, 1521], [1500, 1529.3],
    ],
    "shelf": [
        [0, 1513], [10, 1512.5], [20, 1508], [30, 1502], [40, 1499.5], [50, 1499.5], [60, 1501],
        [80, 1503], [100, 1503.5],
    ],
    "surface_duct": [[0, 1520], [60, 1521], [80, 1516], [160, 1513]],
    "two_ducts": [[0, 1510], [30, 1495], [50, 1502], [80, 1493], [120, 1512]],
    "steps": [[0, 1520], [30, 1519], [30, 1505], [70, 1503], [70, 1508], [100, 1510]],
    "constant": [[0, 1500], [100, 1500]],
}  # fmt: skip
SAND = Seabed(1800, 1.97, 0.94)


@pytest.fixture
def ocean_of():
    """Makes an ocean without absorption from a profile's name or its rows."""

    def make(profile, bottom=None, seabed=SAND, absorption=False):
        rows = np.array(PROFILES[profile] if isinstance(profile, str) else profile, float)
        if isinstance(bottom, list):
            bottom = Bathymetry(*np.transpose(bottom))
        return Ocean(SoundSpeed(*rows.T), bottom or rows[-1, 0], seabed, absorption)

    return make


@pytest.fixture(params=list(PROFILES))
def any_ocean(request, ocean_of):
    return ocean_of(request.param)


@pytest.fixture
def nearly_level():
    """The same ocean with a corner far away, so that it is traced as a slope."""

    def tilt(ocean):
        bottom = Bathymetry([0, 1e6, 2e6], [ocean.bottom, ocean.bottom, ocean.bottom - 1])
        return Ocean(ocean.profile, bottom, ocean.seabed, ocean.absorption)

    return tilt
