from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from seaduct.acoustics import (
    InputError,
    Layer,
    Ocean,
    Seabed,
    SoundSpeed,
    UnsupportedError,
    green,
    green_values,
    impulse_response,
)
from seaduct.acoustics.seawater import water_attenuation
from seaduct.acoustics.waveguide import integration

WATER = SoundSpeed([0], [1500])
OPEN = Ocean(WATER, 200, Seabed(1500, 1), absorption=False)  # a seabed of water: no bottom


def mirror(k, source, ranges, depths):
    """A source and its image in the surface."""
    direct, image = (np.hypot(np.c_[ranges], depths + sign * source) for sign in (-1, 1))
    return np.exp(-1j * k * direct) / direct - np.exp(-1j * k * image) / image


@pytest.mark.parametrize("engine", ["auto", "wavenumber"])
@pytest.mark.parametrize("name", ["savex", "elba", "double_duct", "deep", "savex_near", "mud"])
def test_against_scooter(reference, error, name, engine):
    ocean, grid, true = reference(name)
    assert error(green(ocean, **grid, engine=engine).values, true).max() < 0.005


@pytest.mark.parametrize("frequency", [0.5, 20, 700])
def test_lloyds_mirror_from_a_metre_to_ten_kilometres(error, frequency):
    ranges, depths = np.geomspace(1, 1e4, 9), np.array([3, 30, 31, 150.0])
    true = mirror(2 * np.pi * frequency / 1500, 30, ranges, depths)
    assert error(green(OPEN, frequency, 30, ranges, depths).values[0], true).max() < 1e-3


def test_absorption_is_on_by_default_and_follows_the_path(error):
    ocean = Ocean(WATER, 50, Seabed.rigid())
    loss = water_attenuation(ocean, 5000, 25)[0, 0]
    depths = np.array([5, 20, 45.0])
    true = sum(
        (-1) ** n * mirror(2 * np.pi * 5003 / 1500 - 1j * loss, 12 + 100 * n, [3000], depths)
        for n in range(-4000, 4001)
    )
    assert error(green(ocean, 5003, 12, 3000, depths).values[0], true).max() < 0.01


def random_case(seed):
    random = np.random.default_rng(seed)

    def spread(low, high):
        return np.exp(random.uniform(np.log(low), np.log(high)))

    bottom, points = spread(10, 3000), random.integers(2, 10)
    speeds = 1500 + np.cumsum(random.normal(0, spread(0.3, 12), points))
    layers = [
        Layer(spread(0.3, 60), random.uniform(1440, 1800) + np.array([0, spread(1, 150)]),
              random.uniform(1.2, 2.1), spread(0.02, 1.5))
        for _ in range(random.choice([0, 0, 1, 2]))
    ]  # fmt: skip
    loss = spread(0.02, 1.5) * (seed % 4 > 0)
    seabed = Seabed(1400 + spread(40, 3000), random.uniform(1.2, 2.7), loss, layers)
    ocean = Ocean(SoundSpeed(np.sort(random.uniform(0, bottom, points)), speeds), bottom, seabed)
    depths = random.uniform(0, bottom, 7)
    ranges = spread(1, 200) * bottom * np.array([1, 2.3])
    return ocean, spread(0.5, 100) * 1500 / bottom, depths[0], ranges, depths[1:]


def test_random_oceans_against_integration_over_every_angle(monkeypatch, error):
    cases = [random_case(seed) for seed in range(300)]
    answers = [green_values(*case) for case in cases]
    monkeypatch.setattr(integration, "steepest", lambda *_: 0.0)
    for case, (field, _) in zip(cases, answers, strict=True):
        true, _ = green_values(*case, engine="wavenumber")
        audible = np.linalg.norm(true, axis=-1) * case[3] > 1e-6
        assert np.all(error(field, true)[audible] < 0.005)
    assert sum(engine == "modes" for _, engine in answers) > 120


@pytest.mark.parametrize("seed", range(20))
def test_reciprocity(seed):
    ocean, frequency, source, ranges, depths = random_case(seed)
    there = green(ocean, frequency, source, ranges, depths[0])
    np.testing.assert_allclose(there, green(ocean, frequency, depths[0], ranges, source), rtol=1e-6)


@pytest.mark.parametrize("seabed", [Seabed(1800, 1.8), Seabed(1800, 1.97, 0.94)])
def test_through_the_first_cut_off(error, seabed):
    ocean, grid = Ocean(WATER, 100, seabed, False), (np.arange(2, 24, 0.25), 36, 5000, [20, 90])
    field, engine = green_values(ocean, *grid)
    assert "modes" in engine
    assert error(field, green_values(ocean, *grid, engine="wavenumber")[0]).max() < 0.005


def test_one_ocean_described_in_several_ways(reference, error):
    ocean, grid, _ = reference("savex")
    grid["source_depth"] = 40.0  # a profile point
    plain, profile = green(ocean, **grid).values, ocean.profile
    dense = np.union1d(np.linspace(0, 100, 5000), profile.depth)
    same = [
        replace(ocean, profile=SoundSpeed(profile.depth.repeat(2), profile.speed.repeat(2))),
        replace(ocean, profile=SoundSpeed(dense, profile.at(dense))),
        replace(ocean, seabed=Seabed(1800, 1.97, 0.94, [Layer(7, 1800, 1.97, 0.94)])),
        replace(ocean, seabed=Seabed(1800, 1.97 * 1.03, 0.94), water_density=1.03),
    ]
    for other in same:
        assert error(green(other, **grid).values, plain).max() < 0.003


def test_a_noisy_cast_of_thousands_of_points_keeps_its_field(reference, error, monkeypatch):
    ocean, grid, _ = reference("savex")
    depth = np.linspace(0, 100, 3000)
    noise = np.random.default_rng(0).normal(0, 0.05, depth.size)
    ocean = replace(ocean, profile=SoundSpeed(depth, ocean.profile.at(depth) + noise))
    merged = green(ocean, **grid).values
    monkeypatch.setattr("seaduct.acoustics.waveguide.column._FEW_POINTS", depth.size + 2)
    assert error(merged, green(ocean, **grid).values).max() < 0.003


@pytest.mark.parametrize(("tilt", "distance"), [(0.01, 4000), (5, 1000), (-20, 40)])
def test_an_offset_moves_each_element(reference, error, tilt, distance):
    ocean, grid, _ = reference("savex")
    depth = grid["depth"]
    offset = (100 - depth) * np.tan(np.radians(tilt))
    tilted = green(ocean, 600, 5, distance, depth, offset).values
    apart = green(ocean, 600, 5, distance + offset, depth).values[0].diagonal()
    assert error(tilted, apart) < 0.002


def test_a_range_is_the_same_alone_or_among_others_in_any_order(reference, error):
    ocean, grid, _ = reference("savex")
    even = np.arange(1000, 9001, 10.0)
    whole = green(ocean, **grid | {"range": even})
    for some in ([8000, 1500, 8000, 3210], [9000]):
        part = green(ocean, **grid | {"range": some})
        assert error(part.values, whole.sel(range=some).values).max() < 0.002


def test_the_surface_is_silent(reference):
    ocean = reference("savex")[0]
    assert not green(ocean, 300, 0, 2000, [10, 50]).any()
    assert not green(ocean, 300, 10, 2000, 0).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"range": [0, 1000]}, "range must be above 0"),
        ({"source_depth": 101}, "source_depth 101 m is in the seabed"),
        ({"depth": [50, 120]}, "depth 120 m is in the seabed"),
        ({"frequency": 0}, "frequency"),
        ({"frequency": []}, "frequency"),
        ({"depth": np.nan}, "finite"),
        ({"offset": [1, 2]}, "offset has 2 values"),
        ({"engine": "kraken"}, "engine must be one of auto"),
    ],
)
def test_bad_requests_are_named(reference, change, message):
    ocean, grid, _ = reference("savex")
    with pytest.raises(InputError, match=message):
        green(ocean, **grid | change)


def test_a_named_engine_refuses_what_it_cannot_answer(reference):
    with pytest.raises(UnsupportedError, match="modes can't give the field"):
        green(reference("savex")[0], 100, 5, 20, 30, engine="modes")


def test_an_impulse_response_holds_the_direct_pulse_and_its_inverted_echo():
    response = impulse_response(OPEN, (100, 1500), 60, 300, 100, sample_rate=48000).squeeze()
    time = (response.start + response.delay).values
    direct, echo = np.hypot(300, [40, 160])
    assert time[response.values.argmax()] == pytest.approx(direct / 1500, abs=3e-5)
    assert time[response.values.argmin()] == pytest.approx(echo / 1500, abs=3e-5)
    assert response.max() == pytest.approx(0.9 * 1400 / 24000 / direct, rel=0.01)


def test_an_impulse_response_grows_until_the_echoes_end(reference):
    ocean = reference("savex")[0]
    chosen = impulse_response(ocean, (200, 400), 5, 3000, 50).squeeze()
    long = impulse_response(ocean, (200, 400), 5, 3000, 50, duration=8).squeeze()
    np.testing.assert_allclose(chosen, long[: chosen.size], atol=3e-3 * float(long.max()))


def test_the_result_is_the_same_as_a_plainly_built_data_array():
    ocean = Ocean(SoundSpeed([0, 100], [1500, 1500]), 100, Seabed(1800, 2, 0.5))
    field = green(ocean, [100, 200], 5, [2000, 1000], [20, 30, 40])
    coordinates = {
        "frequency": ("frequency", [100.0, 200.0], {"units": "Hz"}),
        "range": ("range", [2000.0, 1000.0], {"units": "m"}),
        "depth": ("depth", [20.0, 30.0, 40.0], {"units": "m"}),
    }
    plain = xr.DataArray(field.values, coordinates, field.dims, "green", field.attrs)
    xr.testing.assert_identical(field, plain)
    xr.testing.assert_identical(field.sel(range=1000) * 2, plain.sel(range=1000) * 2)


def test_a_band_gives_what_its_frequencies_give_alone(error):
    """In a band most modes are foreseen from their neighbours; six frequencies are too few."""
    worst = []
    for seed in range(60):
        ocean, highest, *grid = random_case(seed)
        band = np.linspace(highest * (0.2, 0.8)[seed % 2], highest, 36)
        if green_values(ocean, band[::7], *grid)[1] == "modes":
            field = green_values(ocean, band, *grid)[0]
            alone = np.concatenate(
                [green_values(ocean, six, *grid)[0] for six in np.split(band, 6)]
            )
            audible = np.linalg.norm(alone, axis=-1) * grid[1] > 1e-6
            worst.append(error(field, alone)[audible].max(initial=0))
    assert len(worst) > 15
    assert 1e-5 < max(worst) < 0.005


def test_a_long_band_in_any_order_and_with_repeats(reference, error):
    ocean, grid, _ = reference("savex")
    band = np.random.default_rng(0).permutation(np.arange(200, 400, 0.5).repeat(2))
    field = green_values(ocean, band, 5, 3000, grid["depth"])[0][::40]
    true = green_values(ocean, band[::40], 5, 3000, grid["depth"], engine="wavenumber")[0]
    assert error(field, true).max() < 0.005


def test_a_first_root_that_falls_across_the_branch_line_is_not_trusted(error):
    ocean, _, source, ranges, depths = random_case(514)
    grid = 2.9490806489078603, source, 4 * ranges, depths
    true = green_values(ocean, *grid, engine="wavenumber")[0]
    assert error(green_values(ocean, *grid)[0], true).max() < 0.005
