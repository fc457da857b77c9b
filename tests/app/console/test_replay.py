import io
import json
import shutil
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.localize import locate, pick
from seaduct.scenarios import load


def table(content):
    return pd.read_csv(io.BytesIO(content))


def shown(view, title):
    """The single pings in a plot."""
    plot = next(plot for plot in view["plots"] if plot["title"].startswith(title))
    points = [
        p for s in plot["series"] if "low" in s for p in zip(s["time"], s["value"], strict=True)
    ]
    return np.array([value for _, value in sorted(points)], float)


def refused(action):
    with pytest.raises(HTTPError) as caught:
        action()
    assert caught.value.code == 400
    return caught.value.read().decode()


def test_a_replay_gives_what_pick_and_locate_give(start, scenario, log, tmp_path):
    client = start(log, speed=8)  # slow enough for blocks of many lengths
    view = client.ended()
    pick(scenario, log, tmp_path / "picks.csv")
    fixes = locate(scenario, tmp_path / "picks.csv", tmp_path / "fixes.csv")
    assert (fixes.status == "ok").sum() >= 10
    for name in "picks.csv", "fixes.csv":
        assert client.fetch(f"export/{name}") == (tmp_path / name).read_bytes()
    assert shown(view, "Range") == pytest.approx(fixes.range.to_numpy(), abs=0.51, nan_ok=True)
    assert shown(view, "Depth") == pytest.approx(fixes.depth.to_numpy(), abs=0.51, nan_ok=True)

    (source,), truth = view["sources"], pd.read_csv(log / "truth.csv").iloc[-1]
    true_side = next(side for side in source["sides"] if side["name"] == truth.side)
    assert true_side["place"] == pytest.approx([truth.latitude, truth.longitude], abs=0.003)
    assert sum(side["probability"] for side in source["sides"]) == pytest.approx(1)
    north, east = np.subtract(true_side["place"], view["boat"]["place"])
    east *= np.cos(np.radians(truth.latitude))
    assert true_side["steer"] == pytest.approx(np.degrees(np.arctan2(east, north)) % 360, abs=0.5)
    assert true_side["distance"] == pytest.approx(111_000 * np.hypot(north, east), rel=0.01)
    assert json.loads(client.fetch("export/track.geojson"))["features"]

    client.do("seek", time=view["start"] + 8)
    early = pd.to_datetime(fixes.time).astype("datetime64[ns]").astype("int64") / 1e9
    assert client.get()["count"] == (early <= view["start"] + 8).sum() < view["count"]


def test_an_export_covers_the_whole_log_and_settings_apply_from_its_start(start, scenario, log):
    client = start(log, speed=0.01)
    count = len(table(client.fetch("export/picks.csv")))
    assert count == len(pick(scenario, log)) > client.get()["count"]
    client.do("settings", threshold=60)
    assert len(table(client.fetch("export/picks.csv"))) == 0
    assert "channels 1 and 3" in refused(lambda: client.do("settings", rear=3))
    assert "threshold" in refused(lambda: client.do("settings", threshold="loud"))


def test_corrections_change_the_fixes_and_outlive_the_console(start, log):
    client = start(log)
    before = client.ended()
    first, second = (client.get(f"wave?at={before['start']}&step={n}")["pick"] for n in (0, 1))
    client.do("correct", id=first["id"], time=first["time"], rejected=True)
    marks = np.add(second["marks"], [0, 0.0005, 0, 0]).tolist()
    client.do("correct", id=second["id"], time=second["time"], marks=marks)
    ranges = shown(client.ended(), "Range")
    assert ranges[1:].tolist() == shown(before, "Range")[2:].tolist()
    assert ranges[0] != shown(before, "Range")[1]
    assert "after its direct" in refused(
        lambda: client.do("correct", **second | {"marks": [1, 0, 0, 1]})
    )

    again = start(log)
    assert shown(again.ended(), "Range").tolist() == ranges.tolist()
    picks = table(again.fetch("export/picks.csv"))
    assert picks.tau_1r1[0] == pytest.approx(marks[1], abs=1e-7)
    assert picks.tau_1r1_error.isna().tolist()[:2] == [True, False]
    for one in first, second:
        again.do("correct", id=one["id"], time=one["time"])
    assert shown(again.ended(), "Range").tolist() == shown(before, "Range").tolist()
    assert not (log / "corrections.csv").exists()


def test_the_waveform_has_its_peaks_at_the_marks(start, log):
    client = start(log)
    client.ended()
    wave = client.get("wave")
    for channel, direct in zip(wave["channels"], wave["pick"]["marks"][::2], strict=True):
        swing, time = np.subtract(channel["high"], channel["low"]), np.array(channel["time"])
        assert swing[np.abs(time - direct) < 0.001].max() > 4 * np.median(swing)


def test_another_cast_moves_the_fixes(start, scenario, log, tmp_path):
    cast = tmp_path / "noon.csv"
    cast.write_text("depth,sound_speed\n0,1540\n100,1515\n800,1510\n1500,1525\n")
    client, kind = start(log), {"Content_Type": "application/octet-stream"}
    before = shown(client.ended(), "Range")
    assert "a.csv" in refused(lambda: client.fetch("do/cast?name=a.csv", b"nonsense", **kind))
    client.fetch("do/cast?name=../noon.csv", cast.read_bytes(), **kind)
    after = shown(client.ended(), "Range")
    expected = locate(load(scenario, {"ocean.profile": str(cast)}), pick(scenario, log)).range
    assert after == pytest.approx(expected.to_numpy(), abs=0.51, nan_ok=True)
    assert np.nanmedian(np.abs(after - before)) > 5


def test_a_plain_folder_replays_as_far_as_its_files_allow(start, recorded, tmp_path):
    shutil.copy(next(recorded.glob("*.wav")), tmp_path / "whale.wav")
    view = start(tmp_path).ended()
    assert view["count"] >= 10 and view["sources"][0]["range"][0] > 0
    assert view["GPS"].startswith("off") and "taking 60 m" in view["Depth 1"]
    shutil.copy(recorded / "gps.nmea", tmp_path / "boat.nmea")
    with pytest.raises(InputError, match="give --start"):
        start(tmp_path)
    assert start(tmp_path, start="2015-06-06T08:00:00").ended()["sources"][0]["sides"]


def test_guessed_depths_are_doubted_as_by_pick_and_locate(start, recorded, tmp_path):
    shutil.copy(next(recorded.glob("*.wav")), tmp_path / "whale.wav")
    guess = load("palaiochora", {"pair.depths": [{"normal": [h, 5]} for h in (50, 92)]})
    client, picks = start(tmp_path, guess), pick(guess, tmp_path)
    client.ended()
    shown = client.console.session.watch.fixes.rows.between()["range_high"]
    assert shown == pytest.approx(locate(guess, picks)["range_high"].to_numpy())


def test_the_chart_is_contoured_around_the_boat(start, log, tmp_path):
    heights = "\n".join(" ".join([str(-100 * row)] * 41) for row in range(41))
    chart = tmp_path / "slope.asc"
    chart.write_text(
        f"ncols 41\nnrows 41\nxllcenter 23.4\nyllcenter 34.9\ncellsize 0.01\n{heights}\n"
    )
    client = start(log, chart=chart)
    client.until(lambda view: view["Chart"] == "ok: slope.asc")
    lines = client.get("chart")
    assert len(lines) > 4
    for line in lines:
        assert line["latitude"] == pytest.approx(
            [35.3 - line["depth"] / 1e4] * len(line["latitude"])
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replay": "nowhere"}, "no folder"),
        ({"replay": ".", "audio": "a.wav"}, "without live inputs"),
        ({"replay": "."}, "holds no WAV"),
        ({"nmea": ["udp://:99999"]}, "not a port"),
        ({"nmea": ["udp:5000"], "front_depth": "udp://127.0.0.1:5000"}, "named twice"),
        ({"audio": "day/a.wav", "out": "day"}, "inside the log"),
        ({"speed": 0}, "speed"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(start, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        start(**options)
    assert not list(tmp_path.iterdir())
