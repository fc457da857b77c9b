import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.app.cli import main
from seaduct.generate import dataset_job
from seaduct.learn import array_invariant, correct_tilt, scm
from seaduct.learn.invariant import median_filter
from seaduct.learn.invariant_fit import ArrayInvariant
from seaduct.learn.scores import percent_errors, score

FREQUENCY, DEPTH = np.arange(200, 1001, 10.0), 24 + 3.75 * np.arange(16)
START = np.datetime64("2015-05-25T22:00", "ns")


def images(distance, tilt, seed=0):
    """The closed form: images of a source 5 m down in 100 m of water, fading with angle."""
    height, lean, turn = 100 - DEPTH, np.radians(tilt), np.arange(-40, 41)[:, None, None]
    along, sign = distance + height * np.sin(lean), np.array([1, -1])[:, None]
    down = 200 * turn + sign * 5 - (100 - height * np.cos(lean))
    length = np.hypot(along, down)
    gain = sign * np.exp(-((down / along / 0.33) ** 4)) / length
    field = (gain * np.exp(-2j * np.pi * FREQUENCY[:, None, None, None] * length / 1500)).sum(
        (1, 2)
    )
    source = np.random.default_rng(seed).standard_normal((81, 2)).view(complex)
    return (field * source)[None, None]


def dataset(pressure, **labels):
    variables = {name: ("sample", values) for name, values in labels.items()}
    variables["pressure"] = ("sample", "snapshot", "frequency", "element"), pressure
    return xr.Dataset(variables, {"frequency": FREQUENCY, "depth": ("element", DEPTH)})


@given(st.floats(1000, 6000), st.floats(-6, 6))
def test_tilt_and_range_of_the_image_solution(distance, tilt):
    """Delays reach four times the 100 ms at which they wrap."""
    fit = ArrayInvariant(FREQUENCY, DEPTH).fit(images(distance, tilt))
    assert fit.tilt[0] == pytest.approx(tilt, abs=0.25)
    assert fit.range[0] == pytest.approx(distance, rel=0.05)


def test_the_delay_correction_stands_the_array_up():
    upright, leaning = scm(images(3000, 0))[0], images(3000, 2)
    corrected = correct_tilt(leaning, FREQUENCY, DEPTH, [2])
    assert np.corrcoef(scm(corrected)[0], upright)[0, 1] > 0.98
    assert np.corrcoef(scm(leaning)[0], upright)[0, 1] < 0.6
    np.testing.assert_allclose(correct_tilt(leaning, FREQUENCY, DEPTH, [np.nan]), leaning, 1e-6)


def test_the_median_is_centred_and_keeps_arrays_apart():
    time = START + np.arange(40) // 2 * np.timedelta64(1, "m")
    arrays = np.arange(40) % 2
    ramp = np.arange(40) // 2 * (1.0 - 2 * arrays)
    order = np.random.default_rng(0).permutation(40)
    found = median_filter(ramp[order], time[order], arrays[order])[np.argsort(order)]
    assert (found[10:30] == ramp[10:30]).all()
    ramp[20], ramp[23], time[0] = 99, np.nan, np.datetime64("NaT")
    found = median_filter(ramp, time, arrays)
    assert (found[0], found[20], found[23]) == (0, 11, -11)


def test_noise_and_silence_get_no_range():
    noise = np.random.default_rng(0).standard_normal((100, 1, 81, 32)).view(complex)
    noise[0] = 0
    table = array_invariant(dataset(noise))
    assert table["status"][0] == "no signal"
    assert table[["range", "tilt"]].isna().all(axis=None)


def test_order_gaps_snapshots_and_a_dead_element_do_no_harm():
    pressure = np.concatenate([images(4000, -3, seed) for seed in range(2)], axis=1)
    pressure[..., 5] = 0
    kept = np.delete(np.arange(81), [10, 11, 40])[::-1]
    row = array_invariant(dataset(pressure).isel(frequency=kept, element=slice(None, None, -1)))
    assert row["tilt"][0] == pytest.approx(-3, abs=0.2)
    assert row["range"][0] == pytest.approx(4000, rel=0.04)


@pytest.mark.parametrize(
    ("frequency", "cause"), [(FREQUENCY[:5], "16 freq"), (np.geomspace(200, 900, 30), "evenly")]
)
def test_a_band_that_resolves_no_delays_is_refused(frequency, cause):
    with pytest.raises(InputError, match=cause):
        ArrayInvariant(frequency, DEPTH)


def test_the_command(tmp_path, capsys):
    ranges, time = np.linspace(2000, 2500, 6), START + np.arange(6) * np.timedelta64(30, "s")
    pressure = np.concatenate([images(distance, 2) for distance in ranges])
    dataset(pressure, range=ranges, time=time).to_zarr(tmp_path / "d.zarr", consolidated=False)
    out, plot = tmp_path / "tilt.csv", tmp_path / "tilt.png"
    with pytest.raises(SystemExit, match="0"):
        main(["invariant", str(tmp_path / "d.zarr"), "--out", str(out), "--plot", str(plot)])
    assert pd.read_csv(out)["tilt"].to_numpy() == pytest.approx(2, abs=0.15)
    assert "6 of 6 answered" in capsys.readouterr().out and plot.stat().st_size > 5000


def test_tilt_on_the_reference_cruise(shared):
    truth = pd.read_csv(shared / "reference/cruise/truth.csv")
    pressure = np.load(shared / "reference/cruise/spectra.npz")["pressure"]
    known = {name: truth[name].to_numpy(str) for name in ("time", "array")}
    scores = score(array_invariant(dataset(pressure, **known)), truth)
    assert scores.loc["tilt", "answered"] == 280 and scores.loc["tilt", "rms"] < 0.5


def test_a_source_in_the_duct_gets_a_fair_range_or_none():
    """Ducted paths, which carry most of its sound, are not on the curve."""
    overrides = {"ocean.bottom": 100, "source.depth": {"uniform": [20, 80]}}
    block = dataset_job("savex", 60, 1, overrides).work(0, 60)
    errors = percent_errors(array_invariant(dataset(block["pressure"]))["range"], block["range"])
    assert errors.size >= 15 and abs(errors).max() < 30 and np.median(abs(errors)) < 5


def test_a_near_source_is_never_taken_for_a_far_one_at_another_tilt():
    overrides = {"ocean.bottom": 100, "source.range": {"uniform": [500, 650]}}
    block = dataset_job("savex", 300, 2, overrides).work(0, 300)
    errors = percent_errors(array_invariant(dataset(block["pressure"]))["range"], block["range"])
    assert errors.size > 180 and abs(errors).max() < 30


def test_a_source_with_too_few_paths_gets_a_fair_range_or_none():
    overrides = {"ocean.bottom": 100, "source.range": {"uniform": [250, 450]}}
    block = dataset_job("savex", 250, 3, overrides).work(0, 250)
    errors = percent_errors(array_invariant(dataset(block["pressure"]))["range"], block["range"])
    assert errors.size > 20 and abs(errors).max() < 25
