import dataclasses
import pickle

import numpy as np
import pytest

from seaduct.acoustics import Bathymetry, InputError, Layer, Ocean, Seabed, SoundSpeed


def ocean(bottom=100.0):
    seabed = Seabed(1800, 1.97, 0.94, [Layer(2, (1520, 1580), 1.7, 0.1)])
    return Ocean(SoundSpeed([0, 100], [1510, 1500]), bottom, seabed)


def test_oceans_compare_and_hash_by_value():
    assert ocean() == ocean() == pickle.loads(pickle.dumps(ocean()))
    assert len({ocean(), ocean(), ocean(99.0), ocean(Bathymetry([0, 1], [100, 90]))}) == 3


def test_an_ocean_cannot_be_changed_even_through_the_callers_array():
    speed = np.array([1510.0, 1500.0])
    profile = SoundSpeed([0, 100], speed)
    speed[0] = 0
    assert profile.speed[0] == 1510
    with pytest.raises(ValueError, match="read-only"):
        profile.speed[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        ocean().bottom = 5
    assert dataclasses.replace(ocean(), bottom=99.0) == ocean(99.0)


def test_a_column_keeps_steps_and_ends_at_the_bottom():
    profile = SoundSpeed([5, 50, 50, 80, 80], [1510, 1500, 1490, 1496, 1400])
    depth, speed = profile.column(80)
    assert depth.tolist() == [0, 5, 50, 50, 80]
    assert speed == pytest.approx([1510, 1510, 1500, 1490, 1496])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Seabed(1800, 1970), "kg/m³"),
        (lambda: Seabed(1.8, 1.9), "seabed speed"),
        (lambda: Seabed(1800, 1.9, -1), "seabed attenuation"),
        (lambda: Layer(-1, 1600, 1.5), "layer thickness"),
        (lambda: SoundSpeed([0, 50, 40], [1500] * 3), "40 follows 50"),
        (lambda: SoundSpeed([0, 50], [1500]), "2 values of depth but 1"),
        (lambda: SoundSpeed([0, 50], [1500, np.nan]), "finite"),
        (lambda: ocean(-100), "bottom"),
    ],
)
def test_bad_values_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
