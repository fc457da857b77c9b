import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from seaduct.acoustics import (
    InputError,
    InternalWaves,
    Ocean,
    Seabed,
    Section,
    SoundSpeed,
    UnsupportedError,
)
from seaduct.acoustics.rays import (
    echo_separation,
    eigenrays,
    pulse_times,
    ray_fan,
    travel_times,
    water_column,
)

ALL = ("direct", "surface", "bottom")
BOUNCES = dict(zip(ALL, [(0, 0), (1, 0), (0, 1)], strict=True))


def arc_time(r, a, b, surface_speed, gradient):
    ca, cb = surface_speed + gradient * a, surface_speed + gradient * b
    return 2 / gradient * np.arcsinh(gradient * np.hypot(r, a - b) / (2 * np.sqrt(ca * cb)))


@pytest.mark.parametrize("source", [0, 30, 60, 100])
def test_constant_speed_gives_the_images(ocean_of, source):
    r, z = np.array([4000, 0, 1e-3, 7, 500])[:, None], np.array([0, 30, 99, 100])
    times = travel_times(ocean_of("constant"), source, r[:, 0], z, paths=ALL)
    for path, height in zip(ALL, (z - source, z + source, 200 - z - source), strict=True):
        np.testing.assert_allclose(times[path], np.hypot(r, height) / 1500, rtol=0, atol=1e-10)


@pytest.mark.parametrize("gradient", [0.05, -0.05, 1e-7])
def test_one_gradient_gives_arcs_and_their_exact_shadow(ocean_of, gradient):
    ocean = ocean_of([[0, 1500], [1000, 1500 + 1000 * gradient]])
    r, z = np.linspace(0, 16_000, 801)[:, None], np.array([10, 300, 300.001, 990])
    direct = travel_times(ocean, 300, r[:, 0], z).direct.values
    edge = 1500 + max(1000 * gradient, 0)
    reach = sum(np.sqrt(edge**2 - (1500 + gradient * end) ** 2) for end in (300, z)) / abs(gradient)
    expected = np.where(r < reach, arc_time(r, 300, z, 1500, gradient), np.nan)
    np.testing.assert_allclose(direct, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("angle", [8.9, 12, 45, 89])
def test_surface_ray_matches_quadrature(ocean_of, angle):
    ocean = ocean_of("summer")
    p = np.cos(np.radians(angle)) / ocean.profile.at(511)

    def integral(f):
        def along(z):
            c = ocean.profile.at(z)
            return f(c) / np.sqrt(1 - (p * c) ** 2)

        nodes = ocean.profile.depth
        return sum(quad(along, 0, end, points=nodes[nodes < end])[0] for end in (511, 60))

    times = travel_times(ocean, 511, integral(lambda c: p * c), 60)
    assert times.surface.item() == pytest.approx(integral(lambda c: 1 / c), abs=1e-9)


def earliest_of(rays, path):
    surface, bottom = BOUNCES[path]
    time = rays.time.values
    kind = (rays.surface_bounces.values == surface) & (rays.bottom_bounces.values == bottom)
    first = np.where(kind, time, np.inf).min(axis=-1)
    return np.where(first < np.inf, first, np.nan)


def test_no_eigenray_is_earlier_and_none_is_missed(any_ocean):
    rng = np.random.default_rng(1)
    r = rng.uniform(0, 10_000, 60)
    z = np.r_[rng.uniform(0, any_ocean.bottom, 4), any_ocean.profile.depth[1]]
    for source in (*rng.uniform(0, any_ocean.bottom, 3), z[0]):
        times = travel_times(any_ocean, source, r, z, paths=ALL)
        rays = eigenrays(any_ocean, 1000, source, r, z, max_bottom_loss=40)
        for path in ALL:
            np.testing.assert_allclose(times[path], earliest_of(rays, path), rtol=0, atol=1e-8)


@given(st.integers(0, 2**32))
def test_random_profiles_agree_with_a_traced_fan_and_are_reciprocal(seed):
    rng = np.random.default_rng(seed)
    depth = np.r_[0, np.sort(rng.uniform(0, 300, 8)), 300]
    profile = SoundSpeed(depth, 1500 + rng.normal(0, 3, 10).cumsum())
    ocean = Ocean(profile, 300, Seabed(1600, 1.5))
    source, r = rng.uniform(0, 300), rng.uniform(100, 6000)
    fan = ray_fan(ocean, source, rng.uniform(-12, 12, 30), r, surface_bounces=1, bottom_bounces=0)
    last = fan.time.notnull().values.sum(axis=1) - 1
    x, z, t, bounces = (
        fan[name].values[np.arange(30), last]
        for name in ("range", "depth", "time", "surface_bounces")
    )
    arrived = abs(x - r) < 1e-6
    for depth, time, bounced in zip(z[arrived], t[arrived], bounces[arrived], strict=True):
        column = water_column(ocean)
        there = pulse_times(column, 0.0, source, depth, r)[int(bounced)][0]
        back = pulse_times(column, 0.0, depth, source, r)[int(bounced)][0]
        assert there <= time + 1e-9
        assert back == pytest.approx(there, abs=1e-10)


def test_a_turning_ray_beats_one_that_does_not(ocean_of):
    ocean = ocean_of([[0, 1500], [50, 1500], [60, 1560], [200, 1600]])
    assert travel_times(ocean, 40, 2000, 45).direct.item() < 2000 / 1500 - 0.03


def test_both_ends_on_the_axis_of_a_channel(ocean_of):
    ocean = ocean_of([[0, 1550], [500, 1500], [1000, 1550]])
    r = np.array([0, 1, 500, 5000, 7800, 7900, 20_000])
    hops = np.maximum(np.ceil(r / (2 * np.sqrt(1550**2 - 1500**2) / 0.1)), 1)
    direct = travel_times(ocean, 500, r, [500, 500 + 1e-7]).direct.values
    np.testing.assert_allclose(
        direct.T, [hops * arc_time(r / hops, 0, 0, 1500, 0.1)] * 2, atol=1e-9
    )


def test_a_source_straight_below_and_on_the_seabed(ocean_of):
    ocean = ocean_of([[0, 1500], [160, 1508]])
    times = travel_times(ocean, 160, 0, 60, derivatives=True).squeeze()
    assert times.direct == pytest.approx(np.log(1508 / 1503) / 0.05, abs=1e-12)
    assert times.surface == pytest.approx(np.log(1508 * 1503 / 1500**2) / 0.05, abs=1e-12)
    assert times.direct_by_range == pytest.approx(0, abs=1e-12)
    assert times.direct_by_source_depth == pytest.approx(1 / 1508)


def test_a_surface_duct_has_no_direct_ray_past_one_arc_nor_an_echo_past_two(ocean_of):
    skip = 2 * np.sqrt(1521**2 - 1520**2) * 60
    times = travel_times(ocean_of("surface_duct"), 1e-3, np.array([0.98, 1.02, 2.02]) * skip, 1e-3)
    assert times.direct.notnull().values.ravel().tolist() == [True, False, False]
    assert times.surface.notnull().values.ravel().tolist() == [True, True, False]


def test_a_step_is_the_limit_of_a_steep_gradient(ocean_of):
    step = ocean_of("steps")
    ramp = ocean_of(np.c_[np.add(step.profile.depth, [0, 0, 1e-6, 0, 1e-6, 0]), step.profile.speed])
    r, z = np.linspace(0, 5000, 40), [10, 50, 90]
    for path in ALL:
        a, b = (travel_times(ocean, 45, r, z, paths=path)[path] for ocean in (step, ramp))
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-7)


def test_a_cast_of_thousands_of_points_approaches_its_closed_form(ocean_of):
    z = np.linspace(0, 1000, 4001)
    slope = 2.5e-11  # 1 / c² falls linearly, so rays are parabolas
    ocean = ocean_of(np.c_[z, (1500.0**-2 - slope * z) ** -0.5])
    p = 1 / np.array([1523, 1530, 1540])
    a, b = (np.sqrt(1500.0**-2 - slope * end - p * p) for end in (300, 100))
    r = 2 * p * (a + b) / slope
    expected = p * r + 2 * (a**3 + b**3) / (3 * slope)
    np.testing.assert_allclose(travel_times(ocean, 300, r, 100).direct[:, 0], expected, atol=1e-7)


@pytest.mark.parametrize("bottom", [1500, [[-500, 1500], [7000, 1200]]])
@pytest.mark.parametrize(("source", "depth"), [(511, 60), (30, 110), (140, 140.5)])
def test_derivatives_match_finite_differences(ocean_of, bottom, source, depth):
    base = ocean_of("summer").profile
    shape = [0, 40, 300], [1, 0.2, -0.1]
    nodes = np.union1d(base.depth, shape[0])
    r = np.array([40, 700, 2400, 5000])

    def times(dr=0, ds=0, dz=0, theta=0, **options):
        rows = np.c_[nodes, base.at(nodes) + theta * np.interp(nodes, *shape)]
        ocean = ocean_of(rows, bottom)
        return travel_times(ocean, source + ds, r + dr, depth + dz, paths=ALL, **options)

    exact = times(derivatives=True, perturbation=shape)
    for name, key in [("range", "dr"), ("source_depth", "ds"), ("depth", "dz"), ("theta", "theta")]:
        ahead, behind = times(**{key: 1e-3}), times(**{key: -1e-3})
        for path in ALL:
            slope = (ahead[path].values - behind[path].values) / 2e-3
            np.testing.assert_allclose(exact[f"{path}_by_{name}"], slope, rtol=1e-4, atol=2e-9)


def test_the_scalar_kernel_applies_theta_and_gives_nan_out_of_the_water(ocean_of):
    column = water_column(ocean_of("constant"), ([0, 100], [0, 1]))
    direct, _ = pulse_times(column, 5.0, 80.0, 20.0, 900.0)
    assert direct[0] == pytest.approx(arc_time(900, 80, 20, 1500, 0.05), abs=1e-10)
    for place in [(101.0, 20.0, 9.0), (50.0, -1.0, 9.0), (50.0, 5.0, -9.0), (np.nan, 5.0, 9.0)]:
        assert np.isnan(pulse_times(column, 0.0, *place)).all()


def test_a_ridge_blocks_only_the_paths_that_meet_it(ocean_of):
    ocean = ocean_of("constant", [[0, 100], [400, 100], [500, 50], [600, 100]])
    times = travel_times(ocean, 80, [300, 500, 1000], [19, 21, 80, 100])
    level = travel_times(ocean_of("constant"), 80, [300, 500, 1000], [19, 21, 80, 100])
    direct = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]], bool)
    surface = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 1]], bool)
    np.testing.assert_allclose(times.direct, level.direct.where(direct), atol=1e-10)
    np.testing.assert_allclose(times.surface, level.surface.where(surface), atol=1e-10)


def test_a_later_ray_counts_when_the_earliest_is_blocked(ocean_of):
    channel = [[0, 1520], [500, 1500], [1000, 1560]]
    ridge = [[0, 1000], [1500, 1000], [2000, 520], [2500, 1000]]
    below = travel_times(ocean_of(channel), 500, 4000, 500).direct.item()
    above = travel_times(ocean_of(channel, ridge), 500, 4000, 500).direct.item()
    assert below == pytest.approx(arc_time(4000, 0, 0, 1500, 0.12), abs=1e-9)
    assert below < above <= arc_time(4000, 0, 0, 1500, 0.04) + 1e-9
    ridge[2][1] = 100
    assert np.isnan(travel_times(ocean_of(channel, ridge), 500, 4000, 500).direct.item())


@pytest.mark.parametrize("slope", [-0.08, 0.05])
def test_the_echo_from_a_slope_comes_from_the_image_in_it(ocean_of, slope):
    ocean = ocean_of("constant", [[x, 500 + slope * x] for x in (-1000, 5000)])
    normal = np.array([-slope, 1]) / np.hypot(slope, 1)
    image = np.array([0, 300]) + 2 * 200 * normal[1] * normal
    r, z = np.array([0, 10, 400, 3000]), np.array([20, 150])
    expected = np.hypot(r[:, None] - image[0], z - image[1]) / 1500
    np.testing.assert_allclose(
        travel_times(ocean, 300, r, z, paths=ALL).bottom, expected, atol=1e-9
    )


def test_in_a_duct_no_echo_from_a_slope_is_missed(ocean_of):
    ocean = ocean_of("two_ducts", [[0, 120], [1500, 95], [4000, 110]])
    r, z = np.linspace(300, 4000, 30), [25, 70]
    times = travel_times(ocean, 85, r, z, paths="bottom", derivatives=True, perturbation=([0], [1]))
    first = earliest_of(eigenrays(ocean, 1000, 85, r, z, max_bounces=1), "bottom")
    assert np.isfinite(first).sum() > 40
    assert (times.bottom.values <= first + 3e-7)[np.isfinite(first)].all()
    np.testing.assert_allclose(times.bottom_by_theta, -times.bottom / 1500, rtol=0.01)


def test_a_traced_seabed_that_is_level_changes_nothing(ocean_of, nearly_level):
    ocean, r, z = ocean_of("summer"), np.linspace(0, 12_000, 25), [20, 110, 1400]
    a, b = (travel_times(o, 511, r, z, paths=ALL) for o in (ocean, nearly_level(ocean)))
    for path in ALL:
        np.testing.assert_allclose(a[path], b[path], rtol=0, atol=1e-8)


def test_loss_is_spherical_in_constant_speed(ocean_of):
    maps = echo_separation(ocean_of("constant"), 70, 300, 30).squeeze()
    assert maps.direct_loss == pytest.approx(20 * np.log10(np.hypot(300, 40)))
    assert maps.surface_loss == pytest.approx(20 * np.log10(np.hypot(300, 100)))
    assert maps.separation == pytest.approx((np.hypot(300, 100) - np.hypot(300, 40)) / 1500)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((101, 10, 5), "source_depth 101 m is in the seabed"),
        ((10, 10, [5, 120]), "depth 120 m is in the seabed"),
        ((10, -1, 5), "range must be"),
        ((10, np.nan, 5), "range must be finite"),
    ],
)
def test_bad_places_are_named(ocean_of, arguments, message):
    with pytest.raises(InputError, match=message):
        travel_times(ocean_of("constant"), *arguments)


def test_water_that_changes_with_range_is_refused(ocean_of):
    ocean = ocean_of("shelf")
    section = Section([0, 1000], [ocean.profile, SoundSpeed(0, 1500)])
    with pytest.raises(UnsupportedError, match="Section"):
        travel_times(Ocean(section, 100, ocean.seabed), 5, 100, 5)
    with pytest.raises(UnsupportedError, match="internal waves"):
        travel_times(Ocean(ocean.profile, 100, ocean.seabed, True, InternalWaves(2)), 5, 100, 5)


@pytest.mark.parametrize("seed", range(40))
def test_a_table_of_close_ranges_equals_rays_solved_one_by_one(ocean_of, seed):
    rng = np.random.default_rng(seed)
    bottom = 10 ** rng.uniform(1.5, 3.6)
    depth = np.sort([0, *rng.uniform(0, bottom, rng.integers(0, 12)), bottom])
    speed = 1500 + rng.uniform(0, 8) * rng.standard_normal(depth.size).cumsum()
    ocean = ocean_of(np.column_stack([depth, speed]))
    source, *depths = rng.uniform(0, bottom, 5)
    ranges = bottom * 10 ** rng.uniform(0, 1.7) * np.append(rng.random(300), [0, 1, 1])
    place = ocean, source, ranges, [*depths, source]
    paths = ["direct", "surface", "bottom"]
    solved = travel_times(*place, paths=paths, derivatives=True)[paths]
    xr.testing.assert_allclose(travel_times(*place, paths=paths), solved, rtol=0, atol=1e-9)


def test_times_are_an_ordinary_dataset(any_ocean):
    times = travel_times(any_ocean, 20, [100, 200], [30, 40, 50])
    xr.testing.assert_identical(times, xr.Dataset.from_dict(times.to_dict()))
    assert times.sel(range=200).sizes == {"depth": 3}
    assert times.range.units == "m"
