import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from seaduct.acoustics import InputError, green
from seaduct.app.cli import build
from seaduct.generate import ingest, ingest_job, open_dataset, record
from seaduct.generate.ingestion.fourier import FourierSum
from seaduct.scenarios import load
from seaduct.scenarios.readers import write_table

RATE = 4000
T0 = np.datetime64("2015-05-25T23:59:30", "ns")
FIRST = "20150525_235930.wav"
FREQUENCY = np.arange(200, 1001, 50.0)
MOORINGS = {"east": [-17.0, -179.98], "west": [-17.0, 179.99]}
GEOD = Geod(ellps="WGS84")


def scenario(**changes):
    return {
        "ocean": {
            "profile": [[0, 1500], [200, 1500]],
            "bottom": changes.get("bottom", 100),
            "seabed": {"speed": 1800, "density": 2},
        },
        "array": {
            "depths": changes.get("depths", [20, 30, 40, 50, 60, 70]),
            "moorings": changes.get("moorings", {"west": MOORINGS["west"]}),
        },
        "source": {"range": {"uniform": [500, 1500]}, "depth": 5},
        "signal": {"frequencies": FREQUENCY.tolist(), "snapshots": changes.get("snapshots", 1)},
    }


def noise(seconds, seed=0):
    return 0.05 * np.random.default_rng(seed).standard_normal((round(seconds * RATE), 6))


def sound(path, samples, subtype="FLOAT"):
    soundfile.write(path, samples, RATE, subtype)
    return path


def rows(*arguments, **options):
    job = ingest_job(*arguments, **options)
    return job.work(0, job.size)


def seconds_of(block):
    return ((block["time"] - T0) / np.timedelta64(1, "s")).tolist()


def vessel(seconds, distance, bearing=90.0):
    """Rows of a vessel at these distances from the mooring `west`."""
    seconds, distance = np.broadcast_arrays(seconds, np.asarray(distance, float))
    one = np.ones(seconds.size)
    lon, lat, _ = GEOD.fwd(179.99 * one, -17 * one, bearing * one, distance)
    return pd.DataFrame({"time": T0 + seconds.astype("m8[s]"), "latitude": lat, "longitude": lon})


def command(arguments):
    build()(arguments, result_action="return_value")


def table(path, frame):
    write_table(path, frame)
    return path


@given(st.integers(2, 9000), st.sampled_from([0.1, 1, 10, 12.5, np.pi]), st.integers(1, 90))
def test_the_sum_is_exact_on_and_off_the_bins(frames, spacing, count):
    samples, frequency = noise(3)[:frames].astype(np.float32), 200 + spacing * np.arange(count)
    exact = np.exp(-2j * np.pi * np.outer(frequency, np.arange(frames)) / RATE) @ samples
    error = np.abs(FourierSum(frequency, RATE, frames)(samples) - exact).max()
    assert error < 3e-6 * np.abs(exact).max()


def test_sound_made_from_a_green_function_gives_it_back(tmp_path):
    ocean, depth = load(scenario()).ocean_at(), [20, 30, 40, 50, 60, 70]
    field = green(ocean, frequency=FREQUENCY, source_depth=5, range=1200, depth=depth).values[:, 0]
    spectrum = np.zeros((RATE // 2 + 1, 6), complex)
    spectrum[FREQUENCY.astype(int)] = field
    path = sound(tmp_path / FIRST, np.tile(np.fft.irfft(spectrum, axis=0), (21, 1)))
    data = ingest(scenario(), path, tmp_path / "out.zarr")
    assert data.pressure.dims == ("sample", "snapshot", "frequency", "element")
    assert data.pressure.shape == (3, 1, 17, 6) and data.pressure.dtype == np.complex64
    assert np.abs(data.pressure.values[:, 0] - field).max() < 1e-5 * np.abs(field).max()
    assert seconds_of({"time": data.time.values}) == [0, 10, 20]
    assert data.array.values.tolist() == ["west"] * 3
    assert "range" not in data and not data.dead.any() and not data.clipped.any()


def test_window_step_taper_snapshots_and_channel_order(tmp_path):
    samples = noise(6)
    path, bins = sound(tmp_path / FIRST, samples), (FREQUENCY / 2).astype(int)
    block = rows(
        scenario(snapshots=2), path, window=0.5, step=2.5, taper="hann", channels="6-3,1,2"
    )
    assert seconds_of(block) == [0, 2.5, 5]
    part = samples[12_000:14_000, [5, 4, 3, 2, 0, 1]] * np.hanning(2001)[:-1, None]
    np.testing.assert_allclose(block["pressure"][1, 1], np.fft.rfft(part, axis=0)[bins], atol=1e-5)
    plain = rows(scenario(), path)["pressure"]
    assert np.array_equal(rows(scenario(), path, channels="reversed")["pressure"], plain[..., ::-1])
    deepest_first = scenario(depths=[70, 60, 50, 40, 30, 20])
    assert np.array_equal(rows(deepest_first, path)["pressure"], plain[..., ::-1])


def test_windows_span_files_but_not_gaps(tmp_path):
    samples = noise(80)
    for name, first, last in (
        ("20150525T235930.0", 0, 10.5),
        ("20150525T235940.5", 10.5, 30.5),
        ("20150526T000025.0", 55, 80),
    ):
        sound(tmp_path / f"{name}Z.wav", samples[int(first * RATE) : int(last * RATE)])
    block = rows(scenario(), tmp_path)
    assert seconds_of(block) == [0, 10, 20, 60, 70]
    unbroken = rows(scenario(), sound(tmp_path / "whole.wav", samples))
    assert np.array_equal(block["pressure"], unbroken["pressure"][[0, 1, 2, 6, 7]])
    assert "time" not in unbroken and unbroken["elapsed"][-1] == 70


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_dead_and_clipped_channels_are_flagged(tmp_path, caplog, subtype):
    samples, clock = noise(21), np.arange(21 * RATE) / RATE
    samples[:, 0] = 0.01
    samples[10 * RATE :, 1] = 1e-3 * samples[10 * RATE :, 1] + 0.2 * np.sin(
        100 * np.pi * clock[10 * RATE :]
    )
    samples[: 2 * RATE, 2] = (8 * samples[: 2 * RATE, 2]).clip(-1, 1)
    samples[:, 3] = samples[:, 3].clip(max=0.11)
    samples[:, 4] = 0.5 * np.sin(500 * np.pi * clock) + 0.25 * samples[:, 4]
    data = ingest(scenario(), sound(tmp_path / FIRST, samples, subtype), tmp_path / "out.zarr")
    assert data.dead.dtype == bool
    assert data.faults.values.tolist() == ["dead 1, clipped 3 4"] + ["dead 1 2, clipped 4"] * 2
    assert np.argwhere(data.dead.values).tolist() == [[0, 0], [1, 0], [1, 1], [2, 0], [2, 1]]
    assert (
        "Clipped channels, flagged among the 3 samples of west: 3 (in 1), 4 (in 3)" in caplog.text
    )


def test_a_pure_tone_is_not_clipped(tmp_path):
    tone = np.cos(2 * np.pi * 200 * np.arange(RATE)[:, None] / RATE + np.arange(6) / 10)
    block = rows(scenario(), sound(tmp_path / FIRST, 0.01 * tone, "PCM_16"))
    assert not block["clipped"].any() and not block["dead"].any()


def test_labels_follow_the_track_and_the_chart_across_the_antimeridian(tmp_path, caplog):
    import xarray

    east = np.linspace(179.9, 180.1, 201)
    metres = GEOD.inv(179.99, -17, 180, -17)[2] * (east - 179.99) / 0.01
    depth = np.tile(100 + 0.005 * metres, (41, 1))
    axes = {"lat": np.linspace(-17.1, -16.9, 41), "lon": east}
    xarray.Dataset({"depth": (("lat", "lon"), depth)}, axes).to_netcdf(tmp_path / "chart.nc")
    logged = np.r_[0:32, 200:230]
    track = table(tmp_path / "t.csv", vessel(logged, 1000 + 10 * logged))
    path = sound(tmp_path / FIRST, noise(241))
    data = ingest(scenario(bottom=str(tmp_path / "chart.nc")), path, tmp_path / "o", track=track)
    known = np.isfinite(data.range.values)
    assert np.flatnonzero(known).tolist() == [0, 1, 2, 3, 20, 21, 22]
    distance = 1005 + 100.0 * np.flatnonzero(known)  # past the scenario's longest, at the end
    np.testing.assert_allclose(data.range[known], distance, atol=0.05)
    np.testing.assert_allclose(data.mean_bottom_depth[known], 100 + 0.0025 * distance, atol=0.01)
    np.testing.assert_allclose(data.flat_range[known], distance / (1 + 5e-5 * distance), rtol=1e-4)
    assert data.longitude[0] > 179 and data.longitude[2] < -179
    assert np.isnan(data.flat_range[~known]).all()
    assert "18 of 25 samples have no range" in caplog.text
    unknown = rows(scenario(bottom={"uniform": [90, 110]}), path, track=track)
    assert "mean_bottom_depth" not in unknown and unknown["flat_range"][0] == unknown["range"][0]


def test_a_nearer_ship_excludes_samples_but_the_tracked_one_does_not(tmp_path):
    folder = tmp_path / "log"
    folder.mkdir()
    for name in "west", "EAST":
        sound(folder / f"{name}_{FIRST}", noise(101))
    table(folder / "track.csv", vessel(np.arange(102), 2000, 0))
    reported = np.arange(0, 121, 30)
    ships = [vessel(reported, 1960, 0), vessel(reported, 2450 - 10 * reported, 270)]
    ships.append(vessel(np.array([9000]), 10))
    table(folder / "ais.csv", pd.concat([s.assign(mmsi=at + 1) for at, s in enumerate(ships)]))
    both = scenario(moorings=MOORINGS)
    block = rows(both, folder)
    assert block["array"].tolist() == ["east"] * 11 + ["west"] * 5
    assert seconds_of(block)[11:] == [0, 10, 20, 30, 40]
    assert ingest_job(both, folder, array="west", keep_traffic=True).size == 11
    with pytest.raises(InputError, match="none is left"):
        ingest_job(both, folder, array="west", track=folder / "ais.csv", mmsi=2, step=500)


def test_bad_input_is_refused_with_its_cause(tmp_path):
    path, bare = sound(tmp_path / FIRST, noise(3)), sound(tmp_path / "a.wav", noise(3))
    track = table(tmp_path / "t.csv", vessel(np.arange(5), 1000))
    holed = table(tmp_path / "holed.csv", vessel(np.r_[-300:-290, 290:300], 1000))
    soundfile.write(tmp_path / "slow.wav", noise(1), 2000)
    both = scenario(moorings=MOORINGS)
    for arguments, options, cause in (
        ((scenario(depths=[20, 30]), path), {}, "6 channels, but array.depths has 2"),
        ((scenario(), tmp_path / "slow.wav"), {}, "2,000 Hz, which is too low"),
        ((scenario(), path), {"channels": "1-5,9"}, "no channel 9"),
        ((scenario(), path), {"channels": "1,1,2-5"}, "6 different channels"),
        ((scenario(), path), {"window": 4}, "no whole window"),
        ((scenario(), path), {"step": 0}, "step must"),
        ((scenario(), path), {"track": track, "zone": "+09:00"}, "doesn't overlap.*time zone"),
        ((scenario(), path), {"track": holed}, "a gap of over 60 s"),
        ((scenario(), bare), {"track": track}, "give --start"),
        ((scenario(), path), {"ais": track}, "give --track"),
        ((scenario(moorings={}), path), {"track": track}, "array.moorings"),
        ((both, path), {"track": track}, "--array, one of east, west"),
        ((both, path), {"array": "north"}, "one of east, west, not 'north'"),
        (("heraklion", path), {}, "use pick"),
    ):
        with pytest.raises(InputError, match=cause):
            ingest(*arguments, tmp_path / "out.zarr", **options)
    assert not (tmp_path / "out.zarr").exists()


def test_other_sound_never_passes_for_a_finished_dataset(tmp_path):
    path, out = sound(tmp_path / FIRST, noise(2)), tmp_path / "out.zarr"
    first = ingest(scenario(), path, out).load()
    assert ingest(scenario(), path, out).identical(first)
    with pytest.raises(InputError, match=r"step is 10\.0 there and 1\.0 here"):
        ingest(scenario(), path, out, step=1)
    with pytest.raises(InputError, match="holds a different dataset"):
        ingest(scenario(), sound(path, noise(2, seed=1)), out)
    with pytest.raises(InputError, match="is a file"):
        ingest(scenario(), path, path)


def test_a_damaged_flac_frame_costs_only_its_window(tmp_path):
    path = sound(tmp_path / "a.flac", noise(21), "PCM_16")
    good, content = rows(scenario(), path), bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 50] = bytes(50)
    path.write_bytes(content)
    block = rows(scenario(), path)
    assert block["dead"].all(axis=1).tolist() == [False, True, False]
    assert np.array_equal(block["pressure"][::2], good["pressure"][::2])


def test_covariance_files_are_stored_with_their_own_axes(tmp_path):
    vector = np.array([1, 1j, -1])
    matrix = np.outer(vector, vector.conj())[None]
    np.savez(tmp_path / "c.npz", frequency=[170.0], depth=[10, 20, 30], covariance=matrix)
    data = ingest(scenario(), tmp_path / "c.npz", tmp_path / "out.zarr", start=T0)
    stored = data.pressure.values[0, 0, 0]
    np.testing.assert_allclose(np.outer(stored, stored.conj()), matrix[0], atol=1e-6)
    assert data.time.values[0] == T0 and data.depth.values.tolist() == [10, 20, 30]


def test_a_simulated_cruise_reads_back_to_its_truth(tmp_path):
    settings = ["ocean.bottom=100", "array.depths=[30, 50, 70]", "signal.frequencies=[200, 220]"]
    truth = record("savex", tmp_path / "log", 21, traffic=0, overrides=settings)
    options = [part for setting in settings for part in ("--set", setting)]
    command(["ingest", "savex", str(tmp_path / "log"), "--out", str(tmp_path / "d"), *options])
    found = open_dataset(tmp_path / "d")[["time", "array", "range"]].to_dataframe()
    both = found.merge(truth, on=["time", "array"])
    assert len(both) == len(found) == 6
    np.testing.assert_allclose(both.range_x, both.range_y, atol=15)
    for figure in "spectrogram", "spd":
        out = tmp_path / f"{figure}.svg"
        command(["plot", figure, str(tmp_path / "log"), "--array", "vla2", "--out", str(out)])
        assert "vla2_20150525" in out.read_text()
