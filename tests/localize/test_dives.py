import json

import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.localize import locate
from seaduct.localize.pair.dive import Dive, Heard
from seaduct.localize.pair.following import first_scales
from seaduct.localize.pair.live import WINDOW, Locator
from seaduct.localize.pair.model import Model
from seaduct.localize.pair.towed import array_of, tows
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import Track, write_table
from seaduct.studies.papers.pair_dives import PLANE, located, score_dive, simulate_dive

MEASURED = ["time", "tau_1r1", "tau_21", "tau_2r2", "depth_1", "depth_2"]
SINGLE = [n + end for n in ("range", "depth", "bearing") for end in ("", "_low", "_high")]


@pytest.fixture(scope="module")
def preset():
    return load("palaiochora")


@pytest.fixture(scope="module")
def dive(preset):
    return simulate_dive(preset, 0, 1, duration=480, interval=4)


def held(fixes, picks, name="depth"):
    return picks[f"true_{name}"].between(fixes[f"{name}_low"], fixes[f"{name}_high"]).mean()


def test_the_derivatives_agree_with_finite_differences(preset, dive):
    model, picks, track = Model(preset), dive.picks[::20], dive.track
    poses = (
        tow.follow(track.time, track.latitude, track.longitude, 60, 110).take(range(300, 780, 80))
        for tow in tows(model)
    )
    pings = model.pings(picks[MEASURED[1:]].to_numpy())
    heard = Heard(np.arange(6) * 80.0, pings, array_of(*poses, PLANE))
    smoother = Dive(model, heard, 1.5, 20, first_scales())
    place = PLANE.place(picks["true_latitude"], picks["true_longitude"])
    values = np.c_[place.real, place.imag, picks["true_depth"], np.zeros((6, 4))]
    shared = np.full(len(smoother.shared), 0.3)
    _, by_curve, by_shared, _ = smoother._linearised(values, shared)
    for at, step in enumerate(1e-3 * np.eye(7 + len(shared))):
        up, down = (smoother._linearised(values + s[:7], shared + s[7:])[0] for s in (step, -step))
        slopes = np.concatenate([by_curve, by_shared], axis=2)[..., at]
        assert (up - down) / 2e-3 == pytest.approx(slopes, abs=2e-3 * np.abs(slopes).max())


def test_dives_with_a_turn_get_the_side_a_third_of_the_error_and_honest_intervals(preset):
    dives = [simulate_dive(preset, 1, index, interval=3) for index in range(8)]
    rows = [score_dive(one.picks, *located(preset, one)) for one in dives]
    scores = pd.concat(map(pd.DataFrame, rows)).mean()
    assert scores["side_right"] > 0.98 and scores["located"] > 0.98
    assert scores["followed_depth_error"] < scores["lone_depth_error"] / 3
    assert min(scores[[f"followed_{n}_held" for n in ("range", "depth", "bearing")]]) > 0.9


def test_a_straight_tow_keeps_both_sides(preset):
    picks, track = simulate_dive(preset, 0, 5, duration=200, interval=4, turn=0)
    fixes = locate(preset, picks, track=track)
    assert fixes["starboard_probability"].between(0.2, 0.8).all()
    array = Plane(fixes["array_latitude"], fixes["array_longitude"])
    port, starboard = (
        array.place(fixes[f"{side}_latitude"], fixes[f"{side}_longitude"])
        * np.exp(1j * np.radians(fixes["heading"].to_numpy() - 90))
        for side in ("port", "starboard")
    )
    assert port == pytest.approx(starboard.conj(), abs=0.5) and (port.imag > 0).all()
    assert np.abs(port) == pytest.approx(fixes["range"].to_numpy(), abs=0.05)


@pytest.mark.parametrize("index", [7, 31])
def test_a_whale_that_starts_under_the_array_is_never_surely_on_the_wrong_side(preset, index):
    picks, track = simulate_dive(preset, 3, index, duration=240, interval=3, ranges=(0, 250))
    chance = locate(preset, picks, track=track)["starboard_probability"]
    right = chance.where(picks["true_starboard"], 1 - chance)
    assert right.min() > 0.2 and right.iloc[-1] > 0.95


@pytest.mark.parametrize("index", [61, 206, 210, 237])
def test_nor_is_one_that_brushes_the_cable(preset, index):
    options = {"duration": 300, "interval": 3, "ranges": (0, 70), "shallow": True}
    picks, track = simulate_dive(preset, 12, index, **options)
    chance = locate(preset, picks, track=track)["starboard_probability"]
    assert chance.where(picks["true_starboard"], 1 - chance).min() > 0.05


def test_a_sensors_bias_doesnt_average_away(preset):
    picks, track = simulate_dive(preset, 0, 5, duration=200, turn=0)
    widths = [
        np.median(np.log(fixes["range_high"] / fixes["range_low"]))
        for fixes in (locate(preset, picks[::step], track=track) for step in (1, 4))
    ]
    assert widths[0] > 0.75 * widths[1]


def test_a_pinger_is_found_to_be_still(preset):
    picks, track = simulate_dive(preset, 0, 2, interval=5, speed=0)
    fixes = locate(preset, picks, track=track)
    assert np.ptp(fixes["depth"]) < 10 and held(fixes, picks) == 1
    assert np.ptp(locate(preset, picks.assign(kind="click"), track=track)["depth"]) > 10


def test_wrong_picks_and_missing_echoes_dont_bend_the_path(preset, dive):
    picks = dive.picks.copy()
    picks.loc[10::10, "tau_2r2"] += 0.004
    picks.loc[5::20, "tau_21"] *= -1
    picks.loc[51:54, ["tau_1r1", "tau_2r2"]] = np.nan
    fixes = locate(preset, picks, track=dive.track)
    wrong = sorted([*range(10, 120, 10), *range(5, 120, 20)])
    assert list(fixes.index[fixes["status"] != "ok"]) == wrong
    assert fixes.loc[wrong, ["range", "latitude"]].isna().all(axis=None)
    assert held(fixes.drop(index=wrong), picks.drop(index=wrong)) > 0.95


def test_with_no_echoes_the_turn_still_gives_the_side(preset, dive):
    fixes = locate(
        preset, dive.picks[MEASURED].assign(tau_1r1=None, tau_2r2=None), track=dive.track
    )
    assert fixes["status"].str.startswith("bearing only").all() and fixes["latitude"].isna().all()
    assert ((fixes["side"] == "starboard") == dive.picks["true_starboard"]).mean() > 0.9


def test_sources_are_followed_apart_and_rows_keep_their_order(preset, dive):
    other = dive.picks.assign(source="=b")
    both = pd.concat([dive.picks.assign(source="a"), other[:3]]).sample(frac=1, random_state=0)
    fixes = locate(preset, both, track=dive.track)
    assert list(fixes["time"]) == list(both["time"])
    alone = locate(preset, dive.picks, track=dive.track)
    own = fixes[fixes["source"] == "a"].sort_values("time")
    assert own["depth"].to_numpy() == pytest.approx(alone["depth"].to_numpy(), rel=0.01)
    few = fixes[fixes["source"] == "=b"].sort_values("time")
    assert few[SINGLE].to_numpy() == pytest.approx(locate(preset, other[:3])[SINGLE].to_numpy())
    assert (few["starboard_probability"] == 0.5).all()


def test_pings_that_are_no_one_source_keep_their_own_fixes(preset, dive):
    picks = dive.picks[:40].copy()
    picks[MEASURED[1:]] = dive.picks.sample(40, random_state=0)[MEASURED[1:]].to_numpy()
    fixes = locate(preset, picks, track=dive.track)
    assert fixes[SINGLE].equals(locate(preset, picks)[SINGLE])


def test_groups_and_the_papers_method_get_the_paths_side(preset, dive):
    picks = dive.picks.assign(station=np.arange(120) // 30)
    for options in (
        {"by": "station", "overrides": {"source.speed": 1.5, "pair.drift": 2.5}},
        {"method": "gauss-markov"},
    ):
        fixes = locate(preset, picks, track=dive.track, **options)
        assert fixes[SINGLE].equals(locate(preset, picks, **options)[SINGLE])
        assert fixes["side"].iloc[0] == ("starboard" if picks["true_starboard"][0] else "port")
        assert abs(fixes["starboard_probability"].iloc[0] - 0.5) > 0.49


def test_pings_beyond_the_track_get_no_position(preset, dive):
    time, north, east = dive.track.time, dive.track.latitude, dive.track.longitude
    kept = np.r_[:500, 640:780]
    fixes = locate(preset, dive.picks, track=Track(time[kept], north[kept], east[kept]))
    off = fixes["status"].str.contains("not within the boat's track")
    assert list(fixes.index[off]) == list(range(51, 85))
    assert fixes["latitude"].isna().equals(off) and fixes["range"].notna().all()
    still = locate(preset, dive.picks[:5], track=Track(time, 0 * north, 0 * east))
    assert set(still["status"]) == {"no position: the boat hasn't moved"}
    with pytest.raises(InputError, match="picks run from 2015-06-06T00:00:00Z"):
        locate(preset, dive.picks, track=Track(time + np.timedelta64(3, "h"), north, east))


def test_live_fixes_are_locates_and_the_side_outlasts_the_turn(preset):
    picks, track = simulate_dive(preset, 0, 1, duration=1000, interval=10)
    locator, parts = Locator(preset), []
    for start in range(0, 100, 5):
        rows = slice(300 + 10 * start if start else 0, 350 + 10 * start)
        depths = picks.loc[start, ["depth_1", "depth_2"]]
        locator.move(track.time[rows], track.latitude[rows], track.longitude[rows], *depths)
        parts.append(locator.feed(picks[start : start + 5]))
    live = pd.concat(parts, ignore_index=True)
    assert live[SINGLE].equals(locate(preset, picks)[SINGLE])
    right = live["starboard_probability"].where(picks["true_starboard"], lambda p: 1 - p)
    assert right[:20].between(0.1, 0.9).all() and (right[50:] > 0.95).all()
    assert held(live.filter(like="followed_").rename(columns=lambda n: n[9:]), picks) > 0.9
    assert len(locator._sources[""].kept) <= WINDOW / 10 + 1
    assert locator.feed(picks[:0]).empty


def test_the_command_writes_a_table_geojson_and_a_map(dive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table("p.csv", dive.picks[MEASURED].assign(source=1))
    write_table("b.csv", {n: getattr(dive.track, n) for n in ("time", "latitude", "longitude")})

    def run(command):
        build()(command.split(), result_action="return_value")

    run("locate palaiochora p.csv --track b.csv --out f.csv --geojson f.json --map f.svg")
    fixes = pd.read_csv("f.csv")
    true = Plane(dive.picks["true_latitude"], dive.picks["true_longitude"])
    assert np.abs(true.place(fixes["latitude"], fixes["longitude"])).mean() < 100
    features = json.loads((tmp_path / "f.json").read_text())["features"]
    kinds = pd.Series([one["properties"]["kind"] for one in features]).value_counts()
    assert kinds.to_dict() == {"fix": 120, "ellipse": 8, "track": 1, "array": 1}
    run("plot track f.csv --out g.svg")
    assert "Probability of starboard" in (tmp_path / "g.svg").read_text()
    for rest, message in ("--track b.csv --out b.csv", "an input"), ("--out f.geojson", "track"):
        with pytest.raises(InputError, match=message):
            run(f"locate palaiochora p.csv {rest}")

    (tmp_path / "p.csv").write_text(",".join([*MEASURED, "station", "source", "status"]) + "\n")
    for rest in "", "--by station", "--method gauss-markov", "--track b.csv --geojson f.json":
        run(f"locate palaiochora p.csv --out f.csv {rest}")
        assert pd.read_csv("f.csv").empty and "range_high" in pd.read_csv("f.csv")
    assert json.loads((tmp_path / "f.json").read_text())["features"] == []
