import logging

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pyproj import Geod

from seaduct.acoustics import InputError, Section, SoundSpeed
from seaduct.scenarios import load
from seaduct.scenarios.eofs import decompose

DEPTH = np.linspace(0, 100, 201)


def flat(**ocean):
    return load("savex", {"ocean.bottom": 100} | {f"ocean.{k}": v for k, v in ocean.items()})


def test_warming_falls_linearly_to_nothing_at_40_m():
    scenario = flat(profile=[[0, 1520], [100, 1490]])
    warm = scenario.ocean_at({"ocean.surface_warming": 2}).profile.at(DEPTH)
    np.testing.assert_allclose(warm, 1520 - 0.3 * DEPTH + 2 * np.maximum(1 - DEPTH / 40, 0))


@pytest.mark.parametrize(
    "profile", [[[0, 1520], [100, 1490]], flat().to_dict()["ocean"]["profile"]]
)
def test_the_shift_moves_each_water_depth(profile):
    scenario = flat(profile=profile)
    moved = scenario.ocean_at({"ocean.thermocline_shift": 3}).profile
    sunk = DEPTH + 3 * np.sin(np.pi * DEPTH / 100)
    np.testing.assert_allclose(moved.at(sunk), scenario.ocean_at().profile.at(DEPTH), atol=0.03)


def test_a_step_in_speed_stays_a_step():
    scenario = flat(profile=[[0, 1520], [50, 1520], [50, 1490], [100, 1490]])
    profile = scenario.ocean_at({"ocean.thermocline_shift": 2, "ocean.surface_warming": 1}).profile
    assert profile.at([51.99, 52.01]) == pytest.approx([1520, 1490])


def test_a_point_of_the_profile_may_be_drawn():
    scenario = flat(
        profile=[[0, 1500], [{"uniform": [20, 60]}, {"normal": [1490, 1]}], [100, 1500]]
    )
    profile = scenario.ocean_at({"ocean.profile.1.0": 25, "ocean.profile.1.1": 1488}).profile
    assert profile == SoundSpeed([0, 25, 100], [1500, 1488, 1500])


def test_a_short_profile_is_extended_to_the_deepest_bottom(caplog):
    with caplog.at_level(logging.INFO):
        scenario = flat(bottom={"uniform": [100, 300]})
    assert "300" in caplog.text
    assert np.diff(scenario.ocean_at().profile.at([200, 300])) == pytest.approx(1.65, abs=0.15)
    assert flat(profile=1500).ocean_at().profile.at([0, 100]).tolist() == [1500, 1500]


def test_changing_one_key_leaves_the_other_draws_alone():
    before, after = (
        flat().columns(50, seed=3),
        flat(bottom_offset={"normal": [0, 1]}).columns(50, 3),
    )
    assert [k for k in before if (before[k] != after[k]).any()] == ["ocean.bottom_offset"]
    drawn = np.array([before[key] for key in flat().uncertain])
    assert abs(np.corrcoef(drawn) - np.eye(len(drawn))).max() < 0.5


def test_elements_pivot_on_the_anchor_and_bow():
    scenario = load(flat(), {"array.depths": [20, 50, 80]})
    depth, offset = scenario.elements(scenario.values({"array.tilt": 30}), 100)
    np.testing.assert_allclose(offset, [40, 25, 10])
    np.testing.assert_allclose(np.hypot(100 - depth, offset), [80, 50, 20])
    depth, offset = scenario.elements(scenario.values({"array.bow": 2}), 100)
    assert (depth.tolist(), offset.tolist()) == ([20, 50, 80], [0, 2, 0])


def test_a_slope_has_its_closed_form_labels():
    path = flat(bottom_slope=0.2, bottom_offset=1).path({"source.range": 5000})
    far = 101 + 5000 * np.tan(np.radians(0.2))
    assert (path.receiver_bottom_depth, path.source_bottom_depth) == pytest.approx((101, far))
    assert path.mean_bottom_depth == pytest.approx((101 + far) / 2)
    assert path.flat_range == pytest.approx(5000 * 101 / far)


def test_relief_has_its_height_and_length_and_leaves_the_anchor_alone():
    scenario = load(flat(bottom_relief=2, relief_length=500), {"source.range": 9000})
    paths = [draw.path for draw in scenario.draws(60)]
    height = np.array([path.bottom.at(np.arange(0, 8500, 10)) for path in paths]) - 100
    assert [path.receiver_bottom_depth for path in paths] == pytest.approx([100] * 60)
    assert height.std() == pytest.approx(2, rel=0.08)
    assert (np.diff(np.sign(height)) > 0).sum(1).mean() == pytest.approx(8500 / 500, rel=0.1)


@pytest.mark.parametrize(
    ("origin", "speeds"), [("source", [1500, 1505]), ("receiver", [1505, 1500])]
)
def test_rows_and_sections_run_from_either_end(origin, speeds):
    section = [{"range": 8000, "profile": 1510}]
    scenario = flat(
        profile=1500, section=section, bottom=[[0, 100], [8000, 120]], range_from=origin
    )
    ocean = scenario.ocean_at({"source.range": 4000})
    assert isinstance(ocean.profile, Section)
    at_50 = [profile.at(50) for profile in ocean.profile.profiles]
    assert np.interp([0, 4000], ocean.profile.range, at_50) == pytest.approx(speeds)
    assert ocean.bottom_at([0, 4000]) == pytest.approx(100 + 2 * (np.array(speeds) - 1500))


def test_a_sloping_thermocline_and_internal_waves_reach_the_ocean():
    scenario = flat(thermocline_slope=1, internal_waves=2)
    section = scenario.ocean_at({"source.range": 4000}).profile
    assert section.profiles[0] == flat().ocean_at({"ocean.thermocline_shift": 4}).profile
    assert section.profiles[-1] == flat().ocean_at().profile
    assert len({draw.ocean.internal_waves for draw in scenario.draws(5)}) == 5


def test_eofs_reproduce_the_covariance_of_the_casts():
    rng = np.random.default_rng(0)
    shapes = np.array([np.exp(-DEPTH / 20), np.sin(np.pi * DEPTH / 100)])
    speeds = 1500 + rng.normal(0, [4, 2], (30, 2)) @ shapes
    eofs = decompose([SoundSpeed(DEPTH, speed) for speed in speeds], 100)
    found = np.array([np.interp(DEPTH, eofs.depth, shape) for shape in eofs.shapes])
    assert len(found) == 2
    assert eofs.depth.size < 30
    np.testing.assert_allclose(found.T @ found, np.cov(speeds.T), atol=0.6)


def test_casts_beside_the_scenario_give_its_mean_and_eofs(tmp_path):
    for name, top in ("a", 1510), ("b", 1514), ("c", 1518):
        (tmp_path / f"{name}.csv").write_text(f"depth,sound_speed\n0,{top}\n40,1500\n100,1501\n")
    (tmp_path / "s.toml").write_text('[ocean]\ncasts = "*.csv"\nbottom = 100\n')
    scenario = load(tmp_path / "s.toml")
    assert scenario.ocean_at().profile.at([0, 40]) == pytest.approx([1514, 1500])
    assert np.std([draw.ocean.profile.at(0) for draw in scenario.draws(400)]) == pytest.approx(
        4, 0.1
    )
    fixed = load(tmp_path / "s.toml", "ocean.eofs.0.weight=1")
    assert fixed.ocean_at().profile.at(0) == pytest.approx(1518)


def test_a_path_is_relative_to_where_it_was_typed(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/s.toml").write_text(
        '[ocean]\nprofile = "c.txt"\nprofile_columns = ["sound_speed", "depth"]\nbottom = 50\n'
    )
    (tmp_path / "site/c.txt").write_text("1510 0\n1505 25\n1500 50\n")
    (tmp_path / "c.txt").write_text("1490 0\n1495 25\n1500 50\n")
    monkeypatch.chdir(tmp_path)
    assert load("site/s.toml").ocean_at().profile.at(0) == 1510
    assert load("site/s.toml", "ocean.profile=c.txt").ocean_at().profile.at(0) == 1490


@pytest.fixture
def coast(tmp_path):
    """Savex moved to a chart that deepens to the east, with land 3.3 km west of its mooring."""
    lat, lon = np.linspace(-0.2, 0.2, 81), np.linspace(-0.2, 0.2, 401)
    elevation = np.where(lon < -0.03, 10, -100 - 100 * lon) + 0 * lat[:, None]
    chart = xr.Dataset({"elevation": (("lat", "lon"), elevation)}, {"lat": lat, "lon": lon})
    chart.to_netcdf(tmp_path / "coast.nc")
    return {"ocean.bottom": tmp_path / "coast.nc", "array.moorings": {"a": [0, 0]}}


def test_paths_over_land_are_drawn_again(coast):
    scenario = load("savex", coast | {"source.range": 6680})
    draws = list(scenario.draws(300))
    redraws = sum(draw.redraws for draw in draws)
    assert redraws / (redraws + 300) == pytest.approx(1 / 3, abs=0.06)
    assert not any(212 < draw.values["source.bearing"] < 328 for draw in draws)
    assert list(scenario.draws(20, start=280)) == draws[280:]
    for draw in draws[:20]:
        latitude, longitude = scenario.floor.position(draw.values)
        bearing, _, distance = Geod(ellps="WGS84").inv(0, 0, longitude, latitude)
        assert (bearing % 360, distance) == pytest.approx((draw.values["source.bearing"], 6680))
        assert draw.ocean.bottom_at([0, 6680]) == pytest.approx([100 + 100 * longitude, 100])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"array.moorings": {"a": [0, -0.1]}}, "array.moorings.a is on land"),
        ({"array.moorings.b": [0, 1]}, "array.moorings: .* is off the chart"),
        ({"array.moorings": None}, "needs array.moorings"),
        ({"source.range": 50_000}, "only 0 of 1,000 draws of source.range"),
        ({"source.depth": 500}, "source.depth reaches 500 m"),
        ({"array.depths": [101]}, "array.depths reaches 101 m"),
    ],
)
def test_a_chart_that_cannot_serve_is_refused(coast, change, message):
    with pytest.raises(InputError, match=message):
        load("savex", coast | change)


def test_the_savex_chart_is_the_same_whatever_is_cut_from_it():
    near, far = load("savex", "source.range=2000"), load("savex")
    (a, b), geod = far.moorings.values(), Geod(ellps="WGS84")
    assert geod.inv(a[1], a[0], b[1], b[0])[2] == pytest.approx(5500, abs=10)
    assert near.path().flat_range == pytest.approx(far.path({"source.range": 2000}).flat_range)
    assert not any(draw.redraws for draw in load("savex", "source.range=9000").draws(100))


def test_path_labels_match_the_reference_cruise(shared):
    scenario = load(shared / "reference/cruise/scenario.toml")
    for row in pd.read_csv(shared / "reference/cruise/truth.csv")[::9].itertuples():
        north, east = scenario.moorings[row.array]
        bearing = Geod(ellps="WGS84").inv(east, north, row.longitude, row.latitude)[0]
        mooring = list(scenario.moorings).index(row.array)
        values = {"array.mooring": mooring, "source.bearing": bearing, "source.range": row.range}
        path = scenario.path(values)
        assert path.receiver_bottom_depth == pytest.approx(row.array_bottom_depth, abs=0.02)
        assert path.mean_bottom_depth == pytest.approx(row.mean_bottom_depth, abs=0.05)
        assert path.flat_range == pytest.approx(row.flat_range, rel=1e-3)
