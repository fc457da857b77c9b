import json

import numpy as np
import pandas as pd
import pytest
import soundfile
from pynmeagps import NMEAReader
from scipy import signal

from seaduct.acoustics import InputError, green_values
from seaduct.app.cli import main
from seaduct.generate import detection_chance, record
from seaduct.generate.rehearsal import cruise, moored
from seaduct.generate.rehearsal.noise import Noise
from seaduct.generate.rehearsal.sweep import swept
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.readers import read_depths, read_track

STILL = {"pair.sea_state": 0, "source.range": 900, "source.depth": 400, "source.bearing": 40}
LEVEL = {"ocean.bottom": 100, "signal.frequencies": {"start": 200, "stop": 400, "step": 10}}


def audio(folder, name="pair"):
    (path,) = folder.glob(f"{name}_*.wav")
    return soundfile.read(path)


def seconds(truth, start):
    return (truth.time.to_numpy() - np.datetime64(start)) / np.timedelta64(1, "s")


@pytest.fixture(scope="module")
def pinger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pinger") / "log"
    overrides = STILL | {"ocean.profile": [[0, 1500], [1500, 1500]], "ocean.surface_warming": 0}
    return folder, record("palaiochora", folder, 45, overrides=overrides, start="2020-01-01")


def test_noise_has_its_spectrum_and_any_stretch_is_the_same_alone():
    noise = Noise(1, "test", 1000, 500, lambda f: 3 / (1 + (f / 100) ** 2), 2)
    whole = noise(-700, 200_000)
    frequency, density = signal.welch(whole, 1000, nperseg=200)
    expected = 3 / (1 + (frequency / 100) ** 2)
    assert density[:, 3:-3] / expected[3:-3] == pytest.approx(1, abs=0.12)
    assert abs(np.corrcoef(whole)[0, 1]) < 0.02
    assert np.array_equal(noise(1234, 77), whole[:, 1934:2011])


@pytest.mark.parametrize("spread", [5e-5, 1e-5, 0])
def test_a_sweep_gives_the_solvers_field_even_where_steep_waves_were_not_expected(spread):
    ocean, solved = load("savex", LEVEL).ocean_at(), []
    frequency, ranges = np.linspace(900, 1000, 5), np.linspace(6000, 6120, 160)

    def solve(band, at):
        solved.append(at.size)
        return green_values(ocean, band, 5, at, [30, 70])[0]

    found = swept(solve, frequency, ranges, 6.2e-4, spread)
    assert spread < 5e-5 or sum(solved) < ranges.size / 2
    turns = np.exp(2j * np.pi * 6.2e-4 * np.outer(frequency, ranges))[..., None]
    exact = (solve(frequency, ranges) * turns).transpose(1, 2, 0)
    assert np.linalg.norm(found - exact) < 0.005 * np.linalg.norm(exact)


def test_a_pingers_truth_follows_from_straight_rays(pinger):
    folder, truth = pinger
    front, _ = read_depths(folder / "depths.csv").at(truth.time.to_numpy())
    echo = np.hypot(truth.range, truth.depth + front) - np.hypot(truth.range, truth.depth - front)
    assert len(truth) == 9
    assert truth.tau_1r1.to_numpy() == pytest.approx(echo.to_numpy() / 1500, abs=4e-4)
    assert (truth.tau_2r2 > truth.tau_1r1).all()
    assert (truth.tau_21 > 0).all()  # it is ahead


def test_pings_are_in_the_audio_at_their_true_times_and_level(pinger):
    folder, truth = pinger
    samples, rate = audio(folder)
    full_scale = json.loads((folder / "log.json").read_text())["full_scale_db"]
    tone = np.exp(2j * np.pi * 11200 * np.arange(500) / rate)
    for start, row in zip(seconds(truth, "2020-01-01"), truth.itertuples(), strict=True):
        wanted = [(0, 0), (0, row.tau_1r1), (1, row.tau_21), (1, row.tau_21 + row.tau_2r2)]
        for channel, delay in wanted:
            first = round((start + delay) * rate) - 600
            match = abs(signal.correlate(samples[first : first + 1700, channel], tone, "valid"))
            assert abs(match.argmax() - 600) <= 3
            if delay == 0:
                distance = np.hypot(row.range, row.depth - 55)
                level = 20 * np.log10(match.max() * np.sqrt(2) / 500) + full_scale
                assert level == pytest.approx(184 - 20 * np.log10(distance) - 1, abs=0.7)


def test_the_floor_of_the_noise_is_the_arrays_own(pinger):
    samples, rate = audio(pinger[0])
    full_scale = json.loads((pinger[0] / "log.json").read_text())["full_scale_db"]
    frequency, density = signal.welch(samples[: 10 * rate, 0], rate, average="median")
    floor = density[(frequency > 30_000) & (frequency < 45_000)].mean()
    assert 10 * np.log10(floor) + full_scale == pytest.approx(42, abs=0.5)


def test_a_stated_snr_is_that_of_the_direct_ping_in_its_band(tmp_path):
    overrides = STILL | {"signal.snr": 20, "signal.pulse.interval": 0.5}
    truth = record("palaiochora", tmp_path / "log", 6, overrides=overrides, start="2020-01-01")
    samples, rate = audio(tmp_path / "log")
    spectrum = np.fft.rfft(samples[:, 0])
    spectrum[abs(np.fft.rfftfreq(len(samples), 1 / rate) - 11200) > 1000] = 0
    power = np.fft.irfft(spectrum) ** 2
    starts = (seconds(truth, "2020-01-01") * rate).astype(int)
    ping = np.mean([power[at : at + 500].mean() for at in starts])
    noise = np.mean([power[at - 5000 : at - 1000].mean() for at in starts])
    assert 10 * np.log10(ping / noise - 1) == pytest.approx(20, abs=0.5)


def test_two_whales_click_with_later_pulses_and_the_same_seed_gives_the_same_files(tmp_path):
    for name in "ab":
        arguments = ["--whales", "2", "--duration", "6", "--set", "signal.snr=35"]
        arguments += ["--set", "source.range=900", "--set", "source.depth=300"]
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["record", "palaiochora", "--out", str(tmp_path / name), *arguments])
    for path in (tmp_path / "a").iterdir():
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes()
    truth = pd.read_csv(tmp_path / "a" / "truth.csv")
    assert set(truth.source) == {1, 2}
    assert truth.groupby("source").depth.diff().dropna().gt(0).all()  # they dive
    samples, rate = audio(tmp_path / "a")
    at = round(float(truth.time[0][17:-1]) * rate)
    envelope = abs(signal.hilbert(samples[at - 100 : at + 900, 0]))
    later = 300 + envelope[300:].argmax()
    assert abs(envelope.argmax() - 100) <= 2
    assert 450 <= later <= 800
    assert 0.15 < envelope[later] / envelope.max() < 0.45


def test_an_arrays_audio_holds_the_field_of_the_true_range(tmp_path):
    folder = tmp_path / "log"
    overrides = LEVEL | {"signal.snr": 30, "source.spectrum": "white"}
    truth, matches = record("savex", folder, 45, seed=2, traffic=0, overrides=overrides), []
    scenario = load("savex", LEVEL)
    values, frequency = next(scenario.rows(1, 2)), np.arange(200, 401, 10)
    for row in truth.itertuples():
        samples, rate = audio(folder, row.array)
        first = round(seconds(truth, "2015-05-25T22:03")[row.Index] * rate)
        heard = np.fft.rfft(samples[first : first + rate], axis=0)[frequency]
        depth, offset = scenario.elements(values | {"array.tilt": row.tilt}, 100)
        ranges = row.range * np.array([1, 0.9, 1.1])
        field, _ = green_values(
            scenario.ocean_at(values), frequency, row.source_depth, ranges, depth, offset
        )
        match = abs(np.einsum("fre,fe->fr", field.conj(), heard)) ** 2
        match /= (abs(field) ** 2).sum(axis=2) * (abs(heard) ** 2).sum(axis=1)[:, None]
        matches.append(match.mean(axis=0))
    # The channel rings for part of the window, so even a still ship gives only 0.74 to 0.84.
    assert np.mean(matches, axis=0)[0] > 0.74
    assert np.max(matches, axis=0)[1:].max() < 0.3


def test_the_logs_agree_with_the_truth(tmp_path):
    folder = tmp_path / "log"
    truth = record("savex", folder, 45, seed=2, overrides=LEVEL)
    latitude, longitude = read_track(folder / "gps.nmea").at(truth.time.to_numpy())
    assert abs(Plane(latitude, longitude).place(truth.latitude, truth.longitude)).max() < 5
    sentence = NMEAReader.parse((folder / "gps.nmea").read_bytes().splitlines(keepends=True)[0])
    assert (sentence.lat, sentence.spd) == pytest.approx((truth.latitude[0], 5.83), abs=0.01)
    assert 0 < truth.nearer_traffic.sum() <= 0.2 * len(truth)
    assert (folder / "ais.nmea").read_text().count("AIVDM") == 5


def test_a_ship_follows_a_planned_track(tmp_path):
    plan = tmp_path / "plan.csv"
    plan.write_text(
        "time,lat,lon\n2021-03-01T23:59:55Z,32.57,126.08\n2021-03-02T00:00:07Z,32.57,126.0804\n"
    )
    truth = record("savex", tmp_path / "log", track=plan, traffic=0, overrides=LEVEL)
    assert truth.longitude.tolist() == pytest.approx([126.08, 126.080333] * 2, abs=2e-6)
    assert len(audio(tmp_path / "log", "vla2")[0]) == 12 * 2000


@pytest.mark.parametrize(
    ("scenario", "options", "cause"),
    [
        ("savex", {"whales": 1}, "whales is for a scenario with"),
        ("savex", {"rate": 1000}, "too low"),
        ("savex", {"duration": 1e9}, "duration"),
        ("savex", {"overrides": {"ocean.bottom": 100, "array.moorings": {}}}, "moorings"),
        ("palaiochora", {"rate": 16_000}, "too low"),
        ("palaiochora", {"overrides": {"pair.tow": 50}}, "more cable"),
    ],
)
def test_what_cannot_be_recorded_is_refused_and_leaves_nothing(tmp_path, scenario, options, cause):
    with pytest.raises(InputError, match=cause):
        record(scenario, tmp_path / "log", **options)
    assert not list(tmp_path.iterdir())


def test_short_stretches_join_into_the_same_sound(tmp_path, monkeypatch):
    for name, values in ("long", 10**9), ("short", 1):
        monkeypatch.setattr(moored, "_STRETCH_VALUES", values)
        record("savex", tmp_path / name, 3, traffic=0, overrides=LEVEL)
    long, short = (audio(tmp_path / name, "vla1")[0] for name in ("long", "short"))
    assert np.linalg.norm(long - short) < 0.02 * np.linalg.norm(long)


def test_a_folder_that_another_job_fills_meanwhile_is_left_alone(tmp_path, monkeypatch):
    (folder := tmp_path / "log").mkdir()
    monkeypatch.setattr(cruise, "write_table", lambda *_: (folder / "theirs.wav").touch())
    with pytest.raises(InputError, match="exists already"):
        record("palaiochora", folder, 1, rate=48_000)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["log", "theirs.wav"]


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        record("palaiochora", tmp_path, 2)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_range_of_detection_follows_the_sonar_equation():
    plain = {"ocean.profile": [[0, 1500], [1500, 1500]], "ocean.absorption": False}
    plain |= STILL | {"source.level": 145, "pair.resolution": 0, "ocean.surface_warming": 0}
    chance = detection_chance("palaiochora", range=3000, samples=2, overrides=plain)
    noise = 10 * np.log10(2000 * (10**4.2 + 10 ** (4.45 - 1.7 * np.log10(11.2))))
    reach = np.sqrt(10 ** ((145 - noise - 6) / 10) - 400**2)
    assert chance.range[chance.located == 1].max() == pytest.approx(reach, abs=200)
    assert (chance.heard >= chance.located).all()


def test_a_boat_may_start_south_of_the_equator(tmp_path):
    command = "record palaiochora --near -33.5,151.5 --duration 1 --rate 48000 --out"
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), str(tmp_path / "log")])
    assert read_track(tmp_path / "log/gps.nmea").latitude[0] == pytest.approx(-33.5, abs=1e-3)
