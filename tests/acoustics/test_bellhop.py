import sys

import numpy as np
import pytest

from seaduct.acoustics import Bathymetry, Layer, Ocean, Seabed, SoundSpeed, UnsupportedError
from seaduct.acoustics.bellhop import bellhop_case, bellhop_field, bellhop_times
from seaduct.acoustics.rays import eigenrays, ray_field, travel_times
from seaduct.acoustics.request import checked

pytest.importorskip("pelagic")

SHELF = SoundSpeed([0, 10, 30, 40, 60, 100], [1513, 1512.5, 1502, 1499.5, 1501, 1503.5])
SAND = Seabed(1800, 1.97, 0.94)
LAYERED = Seabed(1800, 1.97, 0.94, [Layer(2.5, (1520, 1580), 1.75, 0.13)])
SLOPE = Bathymetry([0, 800, 3000], [100, 95, 70])


@pytest.mark.parametrize(
    "ocean",
    [
        Ocean(SHELF, 100, SAND),
        Ocean(SHELF, 100, LAYERED),
        Ocean(SHELF, SLOPE, SAND),
        Ocean(SHELF, SLOPE, LAYERED),
        Ocean(SoundSpeed(0, 1500), 100, SAND),
        Ocean(SoundSpeed([0, 50, 50], [1500, 1500, 1490]), 100, SAND),
    ],
    ids=["sand", "layers", "slope", "layers on a slope", "constant", "step"],
)
def test_our_field_matches_bellhop(ocean):
    depth = np.linspace(80, 24, 8)
    request = checked(ocean, [500, 2000], 5, [1200, 300], depth, 0.01 * depth)
    ours, theirs = ray_field(ocean, request), bellhop_field(ocean, request)
    assert (np.linalg.norm(ours - theirs, axis=2) / np.linalg.norm(ours, axis=2)).max() < 0.08


@pytest.mark.parametrize(("flattest", "steepest", "count"), [(0, 2, 4), (2, 25, 12)])
def test_each_of_our_rays_is_one_of_bellhops(flattest, steepest, count):
    """The flat rays bend most, so they get a finer fan of their own."""
    ocean = Ocean(SHELF, SLOPE, SAND, absorption=False)
    rays = eigenrays(ocean, 20_000, 5, 1500, 55, max_angle=steepest).squeeze().to_dataframe()
    rays = rays[rays.launch_angle.abs() > flattest]
    receiver = np.array([1500.0]), np.array([55.0])
    theirs = bellhop_case(ocean, 20_000, 5, *receiver, 4000, steepest + 1, step=2).run().arrivals
    assert len(rays) == count
    for _, ray in rays.iterrows():
        same = abs(theirs.source_angle_degrees - ray.launch_angle) < 0.02
        np.testing.assert_allclose(theirs.travel_time_s[same], ray.time, atol=2e-5)
        assert set(theirs.bottom_bounces[same]) == {ray.bottom_bounces}
        strength = (theirs.amplitude * np.exp(1j * theirs.phase_radians))[same].sum()
        assert strength == pytest.approx(
            ray.amplitude * np.exp(1j * np.radians(ray.phase)), rel=0.02
        )


def test_our_travel_times_match_bellhop():
    profile = SoundSpeed([0, 25, 100, 450, 1500], [1532, 1524, 1515, 1513.5, 1529.3])
    ocean = Ocean(profile, 1500, SAND)
    r, z = np.linspace(200, 2500, 12), np.array([110.0, 60.0])
    ours = travel_times(ocean, 511, r, z).to_array().values
    np.testing.assert_allclose(bellhop_times(ocean, 511, r, z), ours, atol=2e-5)


def test_one_receiver_and_a_source_on_the_seabed():
    ocean = Ocean(SoundSpeed(0, 1500), 100, SAND)
    request = checked(ocean, 1000, 100, 400, 30)
    assert bellhop_field(ocean, request) == pytest.approx(ray_field(ocean, request), rel=0.05)


def test_a_fan_run_in_sectors_adds_up(monkeypatch):
    ocean = Ocean(SHELF, 100, SAND)
    request = checked(ocean, 1000, 5, 400, [30, 60])
    whole = bellhop_field(ocean, request)
    monkeypatch.setattr("seaduct.acoustics.bellhop._POINTS_AT_ONCE", 1e5)
    np.testing.assert_allclose(bellhop_field(ocean, request), whole, rtol=0.01)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pelagic", None)
    ocean = Ocean(SHELF, 100, SAND)
    with pytest.raises(UnsupportedError, match=r"seaduct\[bellhop\]"):
        bellhop_field(ocean, checked(ocean, 500, 5, 100, 50))
