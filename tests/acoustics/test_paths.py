from dataclasses import replace

import numpy as np
import pytest

from seaduct.acoustics import (
    Bathymetry,
    InputError,
    InternalWaves,
    Layer,
    Ocean,
    Seabed,
    Section,
    SoundSpeed,
    UnsupportedError,
    green,
)
from seaduct.acoustics.paths.medium import displacement


def agreement(ours, true):
    """The mean Bartlett correlation over depth, and the mean error of level in dB."""
    ours, true = np.asarray(ours), np.asarray(true)
    first, second = np.linalg.norm(ours, axis=-1), np.linalg.norm(true, axis=-1)
    correlation = (np.abs(np.sum(ours * true.conj(), axis=-1)) / (first * second)) ** 2
    return correlation.mean(), np.abs(20 * np.log10(first / second)).mean()


@pytest.mark.parametrize(("engine", "used"), [("auto", "coupled"), ("parabolic", "parabolic")])
@pytest.mark.parametrize("name", ["gentle_slope", "sand_waves", "ridge"])
def test_against_ram(reference, name, engine, used):
    ocean, grid, true = reference(name)
    field = green(ocean, **grid, engine=engine)
    correlation, level = agreement(field, true)
    assert field.engine == used and correlation > 0.998 and level < 0.2


@pytest.mark.parametrize("name", ["savex", "savex_near", "elba", "mud", "deep"])
def test_the_parabolic_equation_against_scooter(reference, error, name):
    ocean, grid, true = reference(name)
    assert error(green(ocean, **grid, engine="parabolic").values, true).mean() < 0.02


def test_adiabatic_modes_hold_on_a_gentle_slope_but_not_over_sand_waves(reference):
    for name, low, high in [("gentle_slope", 0.99, 1), ("sand_waves", 0.3, 0.7)]:
        ocean, grid, true = reference(name)
        assert low < agreement(green(ocean, **grid, engine="adiabatic")[1], true[1])[0] < high


@pytest.mark.parametrize("change", ["section", "waves", "waves over a ridge"])
def test_changing_water_couples_as_in_the_parabolic_equation(reference, change):
    ocean, grid, _ = reference("ridge" if "ridge" in change else "savex")
    grid |= {"frequency": [300, 450], "range": [2000, 3500, 5000], "source_depth": 30}
    if change == "section":
        warm = SoundSpeed([0, 35, 60, 100], [1517, 1512, 1501, 1503])
        changed = replace(ocean, profile=Section([500, 4000], [ocean.profile, warm]))
    else:
        changed = replace(ocean, internal_waves=InternalWaves(4, seed=1))
    field = green(changed, **grid, engine="coupled")
    correlation, level = agreement(field, green(changed, **grid, engine="parabolic"))
    assert correlation > 0.999 and level < 0.1
    assert agreement(field, green(ocean, **grid))[0] < 0.9


def test_a_section_is_the_level_ocean_of_the_profile_that_it_settles_on(reference, error):
    ocean, grid, true = reference("savex")
    cold = SoundSpeed(ocean.profile.depth, ocean.profile.speed - 3)
    changed = replace(ocean, profile=Section([0, 0.01], [cold, ocean.profile]))
    assert error(green(changed, **grid).values, true).mean() < 0.02


@pytest.mark.parametrize("seed", range(25))
def test_coupled_modes_are_right_wherever_auto_takes_them(seed):
    random = np.random.default_rng(seed)
    depth, corners = random.uniform(40, 250), random.choice([2, 6, 80])
    ranges = np.linspace(0, 40 * depth, corners)
    rises = random.normal(0, random.uniform(0.002, 0.02) * ranges[1], corners)
    bottom = Bathymetry(ranges, (depth + rises.cumsum()).clip(0.6 * depth, 1.6 * depth))
    profile = SoundSpeed(np.linspace(0, 1.6 * depth, 6), 1500 + random.normal(0, 5, 6).cumsum())
    layers = [Layer(random.uniform(1, 6), 1600, 1.6, 0.4)] * (seed % 3 == 0)
    seabed = Seabed(random.uniform(1650, 2200), 1.9, random.uniform(0.3, 1.1), layers)
    grid = (random.uniform(4, 60) * 1500 / depth, depth / 3, ranges[-1] * np.array([0.6, 1]),
            np.linspace(0.05, 0.55, 10) * depth)  # fmt: skip
    ocean = Ocean(profile, bottom, seabed)
    correlation, level = agreement(green(ocean, *grid), green(ocean, *grid, engine="parabolic"))
    assert correlation > 0.99 and level < 0.3


def test_energy_is_kept_over_a_slope_with_no_loss():
    water = SoundSpeed([0, 30, 120], [1490, 1500, 1502])
    ocean = Ocean(water, Bathymetry([0, 6000], [100, 115]), Seabed(1800, 1.8), False)

    def flux(distance):
        depth = np.linspace(0, ocean.bottom_at(distance), 400)
        pressure = green(ocean, 300, 40, distance, depth).values.ravel()
        return distance * np.trapezoid(np.abs(pressure) ** 2, depth)

    assert flux(6000) == pytest.approx(flux(3000), rel=0.02)


def test_a_wedge_from_the_source_to_the_shore():
    ocean = Ocean(SoundSpeed([0], [1500]), Bathymetry([0, 4000], [200, 0]), Seabed(1700, 1.5, 0.5))
    field = green(ocean, 25, 100, np.arange(10, 4000, 10.0), [30, 150]).squeeze()
    assert "parabolic" in field.engine
    buried = field.depth > 200 * (1 - field.range / 4000)
    assert (field.isnull() == buried).all()
    loss = -20 * np.log10(np.abs(field.sel(depth=30)))
    assert np.abs(np.diff(loss[:25])).max() < 1.5  # no seam where the engines meet
    with pytest.raises(InputError, match="in the seabed"):
        green(ocean, 25, 100, 3000, 150)


def test_a_tilted_array_over_relief(reference, error):
    ocean, grid, _ = reference("sand_waves")
    offset = (100 - grid["depth"]) * np.tan(np.radians(4))
    tilted = green(ocean, 500, 5, 3000, grid["depth"], offset).values
    apart = green(ocean, 500, 5, 3000 + offset, grid["depth"], engine="parabolic").values
    assert error(tilted, apart[0].diagonal()) < 0.05


def test_relief_past_the_receivers_changes_nothing(reference):
    ocean, grid, _ = reference("savex")
    beyond = replace(ocean, bottom=Bathymetry([0, 9000, 9500], [100, 100, 20]))
    assert green(beyond, **grid).identical(green(ocean, **grid))


def test_internal_waves_have_their_stated_height(reference):
    ocean, depth = reference("savex")[0], np.arange(0.5, 100)[None]
    ranges = np.linspace(0, 1e5, 200)
    sunk = [displacement(InternalWaves(2, seed), ocean, ranges, depth) for seed in range(8)]
    assert np.std(sunk) == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(
    ("engine", "ranges", "message"),
    [
        ("modes", 2000, "same at every range"),
        ("coupled", 2000, "don't hold on this path"),
        ("parabolic", 5, "holds from"),
    ],
)
def test_named_engines_refuse(reference, engine, ranges, message):
    ocean = replace(reference("savex")[0], bottom=Bathymetry([0, 300], [100, 160]))
    with pytest.raises(UnsupportedError, match=message):
        green(ocean, 200, 5, ranges, 50, engine=engine)


def test_a_vacuum_base_is_marched_only_under_layers_that_hide_it():
    def field(seabed):
        ocean = Ocean(SoundSpeed([0], [1500]), Bathymetry([0, 4000], [200, 0]), seabed)
        return green(ocean, 25, 100, [1500, 3000], [10, 30])

    hidden = field(Seabed.vacuum([Layer(1800, 1700, 1.5, 0.5)]))
    correlation, level = agreement(hidden, field(Seabed(1700, 1.5, 0.5)))
    assert correlation > 0.999 and level < 0.1
    with pytest.raises(UnsupportedError, match="vacuum base"):
        field(Seabed.vacuum([Layer(100, 1700, 1.5, 0.5)]))


@pytest.mark.parametrize("name", ["gentle_slope", "sand_waves", "ridge"])
def test_close_ranges_share_the_shapes_of_a_few_bottom_depths(reference, error, name):
    ocean, grid, _ = reference(name)
    ranges, depths = np.linspace(2000, 5000, 1501), np.linspace(5, 55, 8)
    place = ocean, [200, 350, 500], grid["source_depth"]
    many = green(*place, ranges, depths, depths / 20)
    few = green(*place, ranges[::300], depths, depths / 20)
    assert many.engine == "coupled"
    assert error(many.values[:, ::300], few.values).max() < 0.003


@pytest.mark.parametrize("slope", [0.03, 0.3])
def test_a_trench_that_returns_no_sound_leaves_the_phases_of_a_long_path(error, slope):
    channel = SoundSpeed([0, 300, 1000], [1520, 1490, 1525])
    level = Ocean(channel, 1000, Seabed(1525, 1.0, 0.3), absorption=False)
    trench = Bathymetry(20_000 + np.array([-1, 0, 1]) * 150 / slope, [1000, 1150, 1000])
    place = 60, 300, [60_000, 100_000], np.linspace(100, 600, 12)
    field = green(replace(level, bottom=trench), *place, engine="parabolic")
    assert error(field.values, green(level, *place).values).max() < 0.03
