import numpy as np
import pytest
from scipy.integrate import solve_ivp

from seaduct.acoustics import Layer, Seabed, UnsupportedError
from seaduct.acoustics.rays import eigenrays, ray_fan, ray_field, reflection_coefficient
from seaduct.acoustics.request import checked
from seaduct.acoustics.seawater import DB_PER_NEPER, water_attenuation

LAYERED = Seabed(1800, 1.97, 0.94, [Layer(2.5, (1480, 1580), 1.75, 0.13), Layer(9, 1650, 1.8, 0.3)])


def wavenumber(frequency, speed, attenuation):
    return 2 * np.pi * frequency / speed * (1 - 1j * attenuation / (2 * np.pi * DB_PER_NEPER))


def rayleigh(sine):
    below = np.sqrt(wavenumber(1500 / (2 * np.pi), 1800, 0.94) ** 2 - 1 + sine**2)
    return (1.97 * sine - below) / (1.97 * sine + below)


def strengths(rays):
    return rays.amplitude.values * np.exp(1j * np.radians(rays.phase.values))


def test_a_half_space_reflects_as_rayleigh_found(ocean_of):
    angle = np.linspace(0, 90, 50)
    values = reflection_coefficient(ocean_of("constant"), [100, 9000], angle)
    np.testing.assert_allclose(values, [rayleigh(np.sin(np.radians(angle)))] * 2, atol=1e-10)


@pytest.mark.parametrize("frequency", [50, 700, 4000])
@pytest.mark.parametrize("angle", [2, 17, 30, 75])
def test_graded_layers_reflect_as_the_wave_equation_says(ocean_of, frequency, angle):
    k = 2 * np.pi * frequency / 1500
    along = k * np.cos(np.radians(angle))
    state = [1 + 0j, -1j * np.sqrt(wavenumber(frequency, 1800, 0.94) ** 2 - along**2) / 1.97]
    for layer in LAYERED.layers[::-1]:

        def slope(z, y, layer=layer):
            speed = np.interp(z, [0, layer.thickness], layer.speed)
            square = wavenumber(frequency, speed, layer.attenuation[0]) ** 2 - along**2
            return [layer.density * y[1], -square * y[0] / layer.density]

        state = solve_ivp(slope, (layer.thickness, 0), state, "DOP853", rtol=1e-8).y[:, -1]
    water = 1j * k * np.sin(np.radians(angle)) * state[0]
    value = reflection_coefficient(ocean_of("constant", seabed=LAYERED), frequency, angle).item()
    assert value == pytest.approx((water + state[1]) / (water - state[1]), abs=2e-4)


@pytest.mark.parametrize(("source", "depth", "r"), [(5, 61, 2000), (70, 70, 300), (90, 21, 0)])
def test_constant_speed_gives_every_image_once(ocean_of, source, depth, r):
    ocean = ocean_of("constant", absorption=True)
    rays = eigenrays(ocean, 9000, source, r, depth).squeeze()
    n = np.arange(-40, 41)
    height = np.r_[200 * n + source - depth, 200 * n - source - depth]
    bottoms, surfaces = np.r_[abs(n), abs(n)], np.r_[abs(n), abs(n - 1)]
    length = np.hypot(r, height)
    expected = (-1.0) ** surfaces * rayleigh(abs(height) / length) ** bottoms / length
    strong = abs(expected) * length > 1e-4
    expected *= np.exp(-water_attenuation(ocean, 9000, 50).item() * length)
    assert np.all(np.diff(rays.time) >= 0)
    for k in np.flatnonzero(strong):
        same = abs(rays.time.values - length[k] / 1500) < 1e-8
        same &= rays.arrival_angle.values * height[k] <= 0
        ray = rays.isel(arrival=np.flatnonzero(same).item())
        assert (ray.surface_bounces, ray.bottom_bounces) == (surfaces[k], bottoms[k])
        assert strengths(ray) == pytest.approx(expected[k], rel=3e-3)
        assert ray.arrival_angle == pytest.approx(-np.degrees(np.arctan2(height[k], r)), abs=1e-4)


def test_each_launch_angle_leads_to_the_receiver(any_ocean):
    rays = eigenrays(any_ocean, 500, 37, 3100, 64, max_angle=60).squeeze()
    fan = ray_fan(any_ocean, 37, np.atleast_1d(rays.launch_angle), 3100)
    end = fan.isel(point=fan.time.notnull().sum("point") - 1)
    np.testing.assert_allclose(end.depth, 64, atol=0.05)
    np.testing.assert_allclose(end.time, rays.time, atol=2e-6)
    np.testing.assert_array_equal(end.bottom_bounces, rays.bottom_bounces)
    np.testing.assert_array_equal(end.surface_bounces, rays.surface_bounces)


def test_closed_forms_and_traced_tubes_find_the_same_rays(any_ocean, nearly_level):
    a, b = (
        eigenrays(ocean, 500, 37, [700, 3100], [23, 64], max_angle=30)
        for ocean in (any_ocean, nearly_level(any_ocean))
    )
    np.testing.assert_array_equal(a["count"], b["count"])
    np.testing.assert_allclose(a.time, b.time, rtol=0, atol=3e-7)
    np.testing.assert_array_equal(a.caustics, b.caustics)
    np.testing.assert_allclose(strengths(a), strengths(b), rtol=0.01, atol=1e-6)
    np.testing.assert_allclose(a.arrival_angle, b.arrival_angle, atol=0.01)


@pytest.mark.parametrize("r", [0, 30, 900])
def test_a_wedge_gives_its_images_including_those_that_come_back(ocean_of, r):
    slope = np.radians(4)
    apex = 100 / np.tan(slope)
    ocean = ocean_of("constant", [[-3000, 100 + 3000 * np.tan(slope)], [apex, 0]])
    rays = eigenrays(ocean, 500, 40, r, 20).squeeze()
    source = np.arctan2(40, apex)
    for bottoms in range(5):
        for angle in {2 * slope * bottoms * a + source * b for a in (1, -1) for b in (1, -1)}:
            length = abs(np.hypot(apex, 40) * np.exp(1j * angle) - (apex - r + 20j))
            ray = rays.isel(arrival=abs(rays.time.values - length / 1500).argmin())
            assert ray.time == pytest.approx(length / 1500, abs=1e-7)
            assert ray.bottom_bounces == bottoms
            if bottoms == 0:
                assert ray.amplitude == pytest.approx(1 / length, rel=1e-3)


def test_no_ray_passes_a_wall(ocean_of):
    ocean = ocean_of("shelf", [[0, 100], [400, 100], [500, 0], [600, 100]])
    rays = eigenrays(ocean, 500, 40, [300, 480, 900], 50)
    assert rays["count"].values[0, 0] > 4
    assert rays["count"].values[1:, 0].tolist() == [0, 0]


def test_a_fan_follows_circles_and_stops_at_its_last_bounce(ocean_of):
    ocean = ocean_of([[0, 1500], [1000, 1550]])
    fan = ray_fan(ocean, 0, [5, 60], 20_000, surface_bounces=1, bottom_bounces=0)
    radius = 30_000 / np.cos(np.radians(5))
    skip = 2 * radius * np.sin(np.radians(5))
    ray = fan.sel(angle=5).dropna("point")
    np.testing.assert_allclose(np.hypot(ray.range % skip - skip / 2, ray.depth + 30_000), radius)
    assert ray.range[-1] == pytest.approx(2 * skip)
    assert fan.sel(angle=60).dropna("point").depth[-1] == pytest.approx(1000)


def test_the_field_over_a_rigid_base_matches_its_modes(ocean_of):
    ocean = ocean_of("constant", seabed=Seabed.rigid())
    r, z, offset = np.array([900, 200]), np.array([10, 55, 100]), np.array([3, 0, -1])
    field = ray_field(ocean, checked(ocean, 300, 36, r, z, offset))[0]
    vertical = (np.arange(40) + 0.5) * np.pi / 100
    along = np.sqrt((2 * np.pi * 300 / 1500) ** 2 - vertical**2)
    phase = (r[:, None] + offset)[..., None] * along
    terms = np.sin(36 * vertical) * np.sin(z[:, None] * vertical) * np.exp(-1j * phase)
    expected = (terms * np.sqrt(2 * np.pi / (1j * phase))).sum(axis=-1) * 2 / 100
    assert np.linalg.norm(field - expected) < 0.005 * np.linalg.norm(expected)


def test_the_field_stays_bounded_through_caustics_and_on_an_axis(ocean_of):
    ocean = ocean_of([[0, 1530], [200, 1500], [400, 1530]])
    r = np.linspace(2000, 8000, 400)
    for source, peak in ((120, 14.1), (200, 19.4)):  # the greatest gains in the sum of modes
        gain = abs(ray_field(ocean, checked(ocean, 2000, source, r, [120, 200]))[0]) * r[:, None]
        assert gain.max() == pytest.approx(peak, rel=0.15)


def test_the_field_is_reciprocal_over_a_slope(ocean_of):
    there = ocean_of("shelf", [[0, 100], [2000, 70]], LAYERED)
    back = ocean_of("shelf", [[0, 70], [2000, 100]], LAYERED)
    a = ray_field(there, checked(there, [800, 3000], 15, 2000, 55))
    b = ray_field(back, checked(back, [800, 3000], 55, 2000, 15))
    np.testing.assert_allclose(a, b, rtol=0.01)


def test_too_many_rays_are_refused(ocean_of):
    r, z = np.linspace(9000, 9999, 10_000), np.linspace(1, 99, 1000)
    with pytest.raises(UnsupportedError, match="limit"):
        eigenrays(ocean_of("constant"), 500, 5, r, z)


def test_layers_that_ring_without_end_are_refused(ocean_of):
    ocean = ocean_of("constant", seabed=Seabed(1800, 2, 0, [Layer(3000, 1600, 1.6)]))
    with pytest.raises(UnsupportedError, match="attenuation"):
        ray_field(ocean, checked(ocean, np.linspace(1e4, 1e5, 200), 5, 500, 50))


def test_bounces_can_be_limited(ocean_of, nearly_level):
    for ocean in (ocean_of("constant"), nearly_level(ocean_of("constant"))):
        rays = eigenrays(ocean, 500, 20, 800, 70, max_bounces=2).squeeze()
        assert (rays.surface_bounces + rays.bottom_bounces).values.tolist() == [0, 1, 1, 2, 2]
