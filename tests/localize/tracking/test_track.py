import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.localize import track
from seaduct.localize.tracking.ellipses import ELLIPSE, reach
from seaduct.localize.tracking.flat import FlatRanges
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane, azimuth_of

PLANE = Plane(-33.5, 151.5)
MOORINGS = {"west": -2500 + 0j, "east": 2500 + 0j, "north": 500 + 6000j}
SAND = {"speed": 1800, "density": 2}
START = np.datetime64("2015-05-25T22:00:00", "ms")
SECONDS = np.arange(0, 2400, 30)


def sea(bottom=100, plane=PLANE):
    moorings = {name: [float(x) for x in plane.degrees(at)] for name, at in MOORINGS.items()}
    return load(
        {
            "ocean": {"profile": [[0, 1500], [400, 1500]], "bottom": bottom, "seabed": SAND},
            "array": {"depths": [20, 40], "moorings": moorings},
            "source": {"range": {"uniform": [500, 9000]}, "depth": 5},
        }
    )


@pytest.fixture(scope="module")
def level():
    return sea()


@pytest.fixture(scope="module")
def rough():
    return sea({"depth": 100, "relief": 4, "relief_length": 7000, "seed": 3})


def passing(seconds):
    return -3000 + 2.5 * seconds + 1j * (3000 + 500 * np.sin(seconds / 500))


def crossing(seconds):
    return 4000 + 0.5 * seconds + 1j * (3000 - 2.8 * seconds)


def heard(path, error=0.004, arrays=("west", "east"), offsets=(0, 0, 0), seed=0, seconds=SECONDS):
    rng, parts = np.random.default_rng(seed), []
    for name, offset in zip(arrays, offsets, strict=False):
        true = np.abs(path(seconds + offset) - MOORINGS[name])
        time = START + ((seconds + offset) * 1000).astype("timedelta64[ms]")
        noisy = true * (1 + error * rng.standard_normal(len(true)))
        parts.append(pd.DataFrame({"time": time, "array": name, "range": noisy}))
    return pd.concat(parts, ignore_index=True)


def offsets(found, path, prefix="", plane=PLANE):
    seconds = (found["time"].to_numpy() - START) / np.timedelta64(1, "s")
    return plane.place(found[prefix + "latitude"], found[prefix + "longitude"]) - path(seconds)


def misses(*arguments, **options):
    return np.abs(offsets(*arguments, **options))


def near(path):
    return PLANE.degrees(path(0) + 500 - 300j)


def flat_ranges(scenario, places, name):
    offset = Plane(*scenario.moorings[name]).place(*PLANE.degrees(places))
    values = {"array.mooring": list(MOORINGS).index(name)}
    return np.array(
        [
            scenario.path(values | {"source.range": r, "source.bearing": b}).flat_range
            for r, b in zip(np.abs(offset), azimuth_of(offset), strict=True)
        ]
    )


def test_the_table_of_flat_ranges_agrees_with_the_integral(rough):
    table = FlatRanges(rough, "east", PLANE, 9000)
    places = MOORINGS["east"] + np.linspace(300, 8500, 40) * np.exp(0.7j * np.arange(40))
    found = table.ratio(places)[0] * np.abs(places - table.origin)
    steps = np.outer(places - table.origin, (np.arange(500) + 0.5) / 500)
    depth = rough.chart.at(*PLANE.degrees(table.origin + steps))
    squares = (rough.chart.at(*rough.moorings["east"]) / depth) ** 2
    assert found == pytest.approx(squares.mean(axis=1) * np.abs(places - table.origin), rel=2e-4)
    (ratio, slope), step = table.ratio(places), 0.01 * np.exp(0.4j)
    change = table.ratio(places + step)[0] - ratio
    assert change == pytest.approx((slope * step.conjugate()).real, rel=1e-2, abs=1e-11)


def test_the_chart_removes_the_bias_of_two_circles(rough):
    ranges = heard(passing).drop(columns="range")
    flat = np.r_[*(flat_ranges(rough, passing(SECONDS), name) for name in ("west", "east"))]
    ranges["flat_range"] = flat * np.random.default_rng(0).normal(1, 0.002, len(flat))
    found = track(rough, ranges, near=near(passing))
    assert misses(found, passing).mean() < 8
    circles = track(rough, ranges, near=near(passing), method="circles")
    assert misses(circles, passing).mean() > 100
    bent = ranges["flat_range"] * (flat / heard(passing, 0)["range"]) ** 0.25
    found = track(rough, ranges.assign(flat_range=bent, depth_exponent=2.5), near=near(passing))
    assert misses(found, passing).mean() < 8


def test_smoothing_beats_lone_fixes_and_gives_the_speed(level):
    ranges = heard(passing, 0.01)
    smooth, lone = (track(level, ranges, near=near(passing), smooth=s) for s in (True, False))
    assert misses(smooth, passing).mean() < 0.5 * misses(lone, passing).mean()
    assert set(smooth["status"]) == {"ok"} and smooth["mirror_latitude"].isna().all()
    assert smooth["speed"].median() == pytest.approx(2.6, abs=0.15)
    assert smooth["course"].median() == pytest.approx(95, abs=15)


def test_ellipses_allow_for_errors_that_last(level):
    held, sizes = [], []
    for seed in range(12):
        ranges = heard(passing, 0.005, seed=seed)
        ranges["range"] *= 1 + np.random.default_rng(seed).normal(0, 0.005, 2).repeat(len(SECONDS))
        found = track(level, ranges, near=near(passing), error=0.7)
        held.append(reach(found[list(ELLIPSE)].to_numpy().T, offsets(found, passing)) < 1)
        sizes.append(found["ellipse_major"].median())
    assert np.mean(held) > 0.88 and max(sizes) < 130


def test_both_mirror_tracks_are_kept_until_a_third_array_decides(level, caplog):
    found = track(level, heard(passing))
    assert found["probability"].to_numpy() == pytest.approx(0.5, abs=0.02)
    assert found["status"].str.startswith("ambiguous").all() and "--near" in caplog.text
    assert min(misses(found, passing, prefix).mean() for prefix in ("", "mirror_")) < 15
    assert max(misses(found, passing, prefix).mean() for prefix in ("", "mirror_")) > 5000

    found = track(level, heard(passing, arrays=list(MOORINGS)))
    assert misses(found, passing).mean() < 15 and found["mirror_latitude"].isna().all()


def test_land_decides(tmp_path):
    north, east = np.linspace(-33.65, -33.35, 90), np.linspace(151.3, 151.7, 90)
    depth = np.where(north[:, None] < -33.51, -5.0, 100 + 0 * east)
    chart = xr.Dataset({"depth": (("lat", "lon"), depth)}, {"lat": north, "lon": east})
    chart.to_netcdf(tmp_path / "coast.nc")
    found = track(sea(str(tmp_path / "coast.nc")), heard(passing))
    assert set(found["status"]) == {"ok"} and misses(found, passing).mean() < 15


def test_a_ship_is_followed_across_the_baseline_where_circles_dont_meet(level):
    ranges = heard(crossing)
    found = track(level, ranges, near=near(crossing))
    assert misses(found, crossing).mean() < 40 and misses(found, crossing).max() < 150
    lone = track(level, ranges, near=near(crossing), smooth=False)
    apart = lone["status"] == "circles don't meet"
    radii = ranges.pivot(index="time", columns="array", values="range")
    assert apart.any() and list(apart) == list(radii["west"] - radii["east"] > 5000)
    assert lone["latitude"].isna().equals(apart)


def test_outliers_gaps_and_times_that_dont_coincide(level):
    ranges, rng = heard(passing, offsets=(0, 11.5)), np.random.default_rng(1)
    wild = rng.random(len(ranges)) < 0.15
    ranges.loc[wild, "range"] = rng.uniform(1000, 9000, wild.sum())
    ranges.loc[60:65, "range"] *= 1.3  # a sidelobe that lasts
    ranges.loc[20:35, "range"] = np.nan
    ranges = ranges.drop(index=[*range(45, 53), *range(125, 133)]).sample(frac=1, random_state=0)
    found = track(level, [part for _, part in ranges.groupby("array")], near=near(passing))
    assert list(found["time"]) == sorted(ranges["time"])
    assert misses(found, passing).mean() < 30 and misses(found, passing).max() < 150
    assert found["ranges_rejected"].sum() >= 20


@pytest.mark.parametrize(("first", "last"), [(0, 7), (30, 47), (148, 159)])
def test_a_sidelobe_that_wins_for_minutes_is_rejected(level, first, last):
    ranges = heard(passing)
    ranges.loc[first:last, "range"] *= 1.25
    found = track(level, ranges, near=near(passing))
    assert misses(found, passing).mean() < 30 and misses(found, passing).max() < 300
    assert last - first + 1 <= found["ranges_rejected"].sum() <= last - first + 3


def test_a_sidelobe_is_seen_against_a_fast_ships_own_change_of_range(level):
    def leaving(seconds):
        return 500 + 1j * (2500 + 5 * seconds)

    ranges = heard(leaving, 0.002, seconds=SECONDS[:50])
    ranges.loc[20:31, "range"] -= 600
    found = track(level, ranges, near=near(leaving))
    assert found["ranges_rejected"].sum() >= 12 and misses(found, leaving).max() < 80


def test_a_fast_ship_that_turns_about_loses_no_range(level):
    def dash(seconds):
        return 4000j + 12 * (np.abs(seconds % 1200 - 600) - 300)

    found = track(level, heard(dash, 0.001), near=near(dash))
    assert found["ranges_rejected"].sum() <= 2 and misses(found, dash).mean() < 30


@pytest.mark.parametrize("bias", [0.97, 1.03])
def test_a_common_bias_shows_at_the_baseline_and_doesnt_turn_the_ship_back(level, bias):
    def between(seconds):
        return -500 + 0.5 * seconds + 1j * (3300 - 2.8 * seconds)

    ranges = heard(between)
    found = track(level, ranges.assign(range=bias * ranges["range"]), near=near(between))
    assert misses(found, between).mean() < 30


@pytest.mark.parametrize(("short", "onward"), [(0, 0.4 + 1j), (200, -1 + 1j), (350, 1 + 0.7j)])
def test_a_ship_that_turns_back_at_the_baseline_doesnt_pass_for_one_that_crosses(
    level, short, onward
):
    def back(seconds):
        heading = np.where(seconds < 1200, 0.1 - 1j, onward / abs(onward))
        return 300 + 1j * short + 3 * (seconds - 1200) * heading

    found = track(level, heard(back, 0.003), near=near(back))
    sure = found["status"] == "ok"
    assert sure[:35].all() and misses(found, back)[sure].max() < 500
    assert np.fmin(misses(found, back), misses(found, back, "mirror_")).mean() < 150


def test_a_straight_crossing_is_sure_but_one_at_the_very_start_is_not_assumed_away(level):
    assert set(track(level, heard(crossing), near=near(crossing))["status"]) == {"ok"}

    def early(seconds):
        return 1.5 * seconds - 1000 + 1j * (330 - 2.2 * seconds)

    ranges = heard(early, 0.003)
    found = track(level, ranges.assign(range=1.02 * ranges["range"]), near=PLANE.degrees(early(0)))
    assert not (misses(found, early)[found["status"] == "ok"] > 1000).any()


@pytest.mark.parametrize("smooth", [True, False])
def test_ellipses_allow_for_a_bias_that_the_ranges_dont_state(level, smooth):
    ranges = heard(passing, 0.002).eval("range = 1.02 * range")
    ranges = ranges.assign(range_low=0.996 * ranges["range"], range_high=1.004 * ranges["range"])
    for bias, share in (None, 1), (0, 0):
        found = track(level, ranges, near=near(passing), smooth=smooth, bias=bias)
        held = reach(found[list(ELLIPSE)].to_numpy().T, offsets(found, passing)) < 1
        assert held.mean() == pytest.approx(share, abs=0.1)


@pytest.mark.parametrize(("tide", "bias"), [(0.1, 0.2), (2, 4)])
def test_the_scenarios_doubt_of_the_depth_sets_the_bias(level, tide, bias):
    ranges, start = heard(passing, 0.002), near(passing)
    doubt = {"ocean.bottom_offset": {"normal": [0, tide]}}
    found = track(level, ranges, near=start, overrides=doubt)["ellipse_major"]
    given = track(level, ranges, near=start, bias=bias)["ellipse_major"]
    np.testing.assert_allclose(found, given, rtol=0.01)


def test_a_third_array_shows_the_bias_and_keeps_the_ellipses_small(level):
    two, three = (track(level, heard(passing, arrays=list(MOORINGS)[:n])) for n in (2, 3))
    assert three["ellipse_major"].median() < 0.25 * two["ellipse_major"].median()


@pytest.mark.parametrize("side", [1, -1])
def test_after_a_long_gap_the_same_side_is_likelier_but_not_sure(level, side):
    def slow(seconds):
        return -2000 + 0.5 * seconds + 4000j * side

    seconds = np.r_[SECONDS[:20], 4000 + SECONDS[:20]]
    found = track(level, heard(slow, seconds=seconds), near=near(slow))
    assert misses(found, slow).max() < 100
    assert found["status"].str.startswith("ambiguous").tolist() == [False] * 20 + [True] * 20


def test_one_array_alone_for_long_gives_no_position(level):
    ranges = heard(passing).drop(index=range(100, 160))
    found = track(level, ranges, near=near(passing), bias=0)
    assert found["status"].iloc[-1] == "fewer than two arrays" and np.isnan(found["latitude"][79])
    assert found["ellipse_major"][40] > 5 * found["ellipse_major"][10]
    assert (reach(found[list(ELLIPSE)].to_numpy().T, offsets(found, passing))[:45] < 1).all()


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_few_ranges_are_enough(level, count):
    found = track(level, heard(passing, 0.001, seconds=SECONDS[:count]), near=near(passing))
    assert len(found) == count and misses(found, passing).max() < 40


def test_random_ranges_give_no_confident_track(level):
    ranges = heard(passing).assign(range=np.random.default_rng(0).uniform(1000, 9000, 160))
    found = track(level, ranges, near=near(passing))
    assert not (found["ellipse_major"] < 500).any()


def test_bad_input_names_its_cause(level):
    ranges = heard(passing)
    for table, options, message in (
        (ranges.replace("west", "wets"), {}, "'wets' is not in array.moorings.*west"),
        (ranges[:80], {}, "all are west's"),
        (ranges.drop(columns="range"), {}, "no column range"),
        (ranges.assign(range=ranges["range"] / 1000), {}, "if they are kilometres"),
        (ranges, {"near": (-33.5, 15.1)}, "km from west"),
        (ranges, {"near": (151.5, -33.5)}, "latitude must be from -90 to 90"),
        (ranges, {"method": "circle"}, "circles"),
    ):
        with pytest.raises(InputError, match=message):
            track(level, table, **options)
    with pytest.raises(InputError, match=r"two or more array\.moorings"):
        track("heraklion", ranges)
    assert track(level, ranges.assign(status="noise"))["latitude"].isna().all()
    assert track(level, ranges[:0]).empty


def test_geojson_is_cut_at_the_antimeridian(tmp_path):
    plane = Plane(-33.5, 180.0)
    found = track(sea(plane=plane), heard(passing), tmp_path / "t.geojson")
    assert min(misses(found, passing, p, plane).mean() for p in ("", "mirror_")) < 15
    features = json.loads((tmp_path / "t.geojson").read_text())["features"]
    lines = [
        one["geometry"]["coordinates"] for one in features if one["properties"]["kind"] == "track"
    ]
    assert len(lines) == 2 and all(np.ptp(np.array(line)[:, 0]) < 1 for line in lines)


def test_the_command_reads_a_users_file_and_writes_three(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ranges = heard(passing).assign(range=lambda t: (t["range"] / 1000).round(4).astype(object))
    ranges.loc[7, "range"] = "#DIV/0!"
    ranges.columns = ["Time", "Array", "Range (km)"]
    ranges.replace({"Array": {"west": "VLA1", "east": "vla2"}}).to_csv(
        "r.csv", sep=";", index=False
    )
    command = ["track", "savex", "r.csv", "--set", "ocean.bottom=100", "--near", "-33.47,151.47"]
    for name, at in ("vla1", "west"), ("vla2", "east"):
        command += ["--set", "array.moorings.{}=[{},{}]".format(name, *PLANE.degrees(MOORINGS[at]))]

    def run(*more):
        build()([*command, *more], result_action="return_value")

    run("--out", "t.csv", "--geojson", "t.json", "--map", "t.svg")
    found = pd.read_csv("t.csv", parse_dates=["time"])
    assert misses(found.assign(time=found["time"].dt.tz_localize(None)), passing).mean() < 15
    features = json.loads((tmp_path / "t.json").read_text())["features"]
    points = [one for one in features if one["properties"]["kind"] == "fix"]
    assert points[3]["geometry"]["coordinates"] == list(found.loc[3, ["longitude", "latitude"]])
    ring = next(one for one in features if one["properties"]["kind"] == "ellipse")["geometry"]
    assert ring["coordinates"][0][0] == ring["coordinates"][0][-1]
    assert "vla2" in (tmp_path / "t.svg").read_text()
    for outputs in ["--out", "r.csv"], ["--out", "a.svg", "--map", "a.svg"]:
        with pytest.raises(InputError, match="output"):
            run(*outputs)


def test_the_reference_cruise_with_its_errors(shared):
    folder = shared / "reference" / "cruise"
    truth = pd.read_csv(folder / "truth.csv")
    noisy = truth["flat_range"] * np.random.default_rng(0).normal(1, 0.005, len(truth))
    ranges = truth[["time", "array"]].assign(flat_range=noisy)
    found = track(folder / "scenario.toml", ranges, near=(32.55, 126.04))
    true = truth.drop_duplicates("time")
    away = Plane(true["latitude"], true["longitude"]).place(found["latitude"], found["longitude"])
    assert np.abs(away).mean() < 25


def test_rows_that_are_left_out_are_counted(level, caplog):
    found = track(level, heard(passing).assign(status="good"))
    assert found["latitude"].isna().all() and "Left out 160 of the 160 rows" in caplog.text
