import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from seaduct.acoustics import InputError, Ocean, Seabed, SoundSpeed, UnsupportedError, green
from seaduct.generate import dataset_job, generate
from seaduct.generate.noise import surface_coherence
from seaduct.generate.spectra import source_spectrum
from seaduct.scenarios import load

SMALL = {"ocean.bottom": 100, "signal.frequencies": [200, 260, 320], "array.depths.step": 11.25}


def samples(count, **changes):
    overrides = SMALL | {key.replace("__", "."): value for key, value in changes.items()}
    return dataset_job("savex", count, 1, overrides).work(0, count)


def test_a_sample_can_be_rebuilt_from_its_labels(tmp_path):
    still = {"ocean.surface_warming": 0, "ocean.thermocline_shift": 0, "signal.snr": None}
    moving = {"ocean.bottom_offset": {"uniform": [-2, 2]}, "array.bow": {"uniform": [-3, 3]}}
    data = generate("savex", tmp_path / "d", 3, overrides=SMALL | still | moving)
    profile = SoundSpeed(*np.transpose(json.loads(data.attrs["scenario"])["ocean"]["profile"]))
    for i in range(3):
        s = {name: data[name].values[i] for name in data.data_vars}
        bottom = 100 + s["bottom_offset"]
        seabed = Seabed(s["seabed_speed"], s["seabed_density"], s["seabed_attenuation"])
        for j, depth in enumerate(data.depth.values):
            height, tilt, u = bottom - depth, np.radians(s["tilt"]), j / 5
            distance = s["range"] + height * np.sin(tilt) + 4 * u * (1 - u) * s["bow"]
            place = s["source_depth"], distance, bottom - height * np.cos(tilt)
            field = green(Ocean(profile, bottom, seabed), data.frequency, *place).values.ravel()
            error = s["pressure"][0, :, j] - field * s["source_spectrum"][0]
            assert (abs(error) < 0.01 * abs(s["pressure"][0]).max(1)).all()


def test_samples_match_the_reference_cruise_best_at_its_own_tilt(shared):
    folder = shared / "reference/cruise"
    heard = np.load(folder / "spectra.npz")["pressure"][:, 0, :30]
    truth = pd.read_csv(folder / "truth.csv")
    known = {"signal.frequencies.stop": 490, "signal.snr": None, "source.depth": 5}
    known |= {"ocean.surface_warming": 0, "ocean.thermocline_shift": 0}
    power = np.zeros(3)
    for row in truth[abs(truth.tilt) > 2].nsmallest(6, "range").itertuples():
        for at, sign in enumerate((1, 0, -1)):
            place = {"ocean.bottom": row.array_bottom_depth, "source.range": row.flat_range}
            changes = known | place | {"array.tilt": sign * row.tilt}
            ours = dataset_job(folder / "scenario.toml", 1, 0, changes).work(0, 1)["pressure"][0, 0]
            a, b = (p / np.linalg.norm(p, axis=1, keepdims=True) for p in (ours, heard[row.Index]))
            power[at] += np.mean(abs((a * b.conj()).sum(1)) ** 2) / 6
    assert power[0] > 0.5 > power[1] > power[2]


def test_the_dataset_has_the_fixed_schema(tmp_path):
    generate("savex", tmp_path / "d", 5, seed=7, overrides=SMALL | {"signal.snapshots": 2})
    data = xr.open_zarr(tmp_path / "d").load()
    assert data.pressure.dims == ("sample", "snapshot", "frequency", "element")
    assert (data.pressure.shape, data.pressure.dtype) == ((5, 2, 3, 6), np.complex64)
    assert set(data.coords) == {"frequency", "depth"}
    assert (data.attrs["format_version"], data.attrs["seed"], data.attrs["engine"]) == (
        1,
        7,
        "modes",
    )
    keys = {variable.attrs.get("key") for variable in data.values()}
    assert set(load("savex").uncertain) - keys == {"array.mooring"}
    assert set(data.array.values) == {"vla1", "vla2"}
    assert (data.flat_range == data.range).all()
    assert (data.mean_bottom_depth == 100).all()
    assert data.seabed_speed.units == "m/s"


def test_a_smaller_dataset_is_the_start_of_a_larger_one(tmp_path):
    small, large = (generate("savex", tmp_path / str(n), n, overrides=SMALL) for n in (7, 40))
    xr.testing.assert_equal(small, large.isel(sample=slice(7)))
    other = generate("savex", tmp_path / "other", 7, seed=1, overrides=SMALL)
    assert not np.isin(other.range, large.range).any()


@pytest.mark.parametrize("kind", ["white", "surface"])
def test_noise_has_the_stated_level_and_coherence(kind):
    options = {"signal__snapshots": 3000, "signal__noise": kind, "array__depths": [30, 31, 34]}
    clean = samples(2, signal__snr=None, **options)["pressure"]
    noisy = samples(2, signal__snr={"uniform": [-5, 15]}, **options)
    noise = noisy["pressure"] - clean
    signal_power, noise_power = ((abs(p) ** 2).mean((1, 2, 3)) for p in (clean, noise))
    np.testing.assert_allclose(10 * np.log10(signal_power / noise_power), noisy["snr"], atol=0.15)
    found = np.einsum("sfi,sfj->fij", noise[0], noise[0].conj()) / (3000 * noise_power[0])
    ocean = load("savex", SMALL).ocean_at()
    surface = surface_coherence(ocean, np.array([200.0, 260, 320]), np.array([30.0, 31, 34]))
    assert abs(found - (surface if kind == "surface" else np.eye(3))).max() < 0.07


def test_surface_noise_with_no_echo_is_cron_and_shermans():
    ocean = Ocean(SoundSpeed([0], [1500]), 100, Seabed(1500, 1))
    depth = np.array([10, 10.5, 12, 30, 90])
    x = 2 * np.pi * 400 / 1500 * (depth[1:] - depth[0])
    found = surface_coherence(ocean, np.array([400.0]), depth)[0, 1:, 0]
    np.testing.assert_allclose(found, 2 * ((1 + 1j * x) * np.exp(-1j * x) - 1) / x**2, atol=1e-4)


def test_surface_noise_over_sand_is_like_the_sum_of_sources_near_the_surface():
    ocean = Ocean(SoundSpeed([0], [1500]), 100, Seabed(1800, 1.97, 0.94), absorption=False)
    depth, distance = np.arange(40.0, 56), np.geomspace(2, 5e6, 3000)
    field = green(ocean, 300, 0.2, distance, depth).values[0]
    summed = (field.T * distance**2) @ field.conj()
    expected = [np.diagonal(summed, -lag).mean() / np.diagonal(summed).mean() for lag in range(8)]
    found = surface_coherence(ocean, np.array([300.0]), depth)[0, :8, 0]
    np.testing.assert_allclose(found, expected, atol=0.05)


def test_a_ship_has_its_level_its_slope_and_its_tonals():
    scenario = load("savex", ["ocean.bottom=100", "source.level=20"])
    frequency = np.array(scenario.signal.frequencies)
    rng = np.random.default_rng(0)
    power = abs(source_spectrum(rng, scenario.source, scenario.values(), frequency, 2000)) ** 2
    assert power.mean() == pytest.approx(100, rel=0.02)
    level = 10 * np.log10(power.mean(0)) + 3 * np.log2(frequency)
    level -= np.median(level)
    assert ((level > 4).sum(), (abs(level) < 0.5).sum()) == (3, 78)


def test_a_flat_source_gives_the_bare_green_function():
    assert (samples(2, source__spectrum="flat")["source_spectrum"] == 1).all()


@pytest.mark.parametrize(
    "change",
    [
        {"source__depth": 10, "ocean__thermocline_shift": 0},
        {"ocean__profile": 1500},
        {"ocean__profile": [[0, 1510], [30, 1510], [30, 1500], [100, 1501]]},
        {"ocean__profile": [[z, 1500 + np.cos(z / 9)] for z in np.linspace(0, 100, 3000)]},
        {"signal__frequencies": [2, 200]},
        {"array__depths": [50], "signal__frequencies": 300},
    ],
)
def test_ordinary_cases_give_finite_sound(change):
    pressure = samples(2, **change)["pressure"]
    assert np.isfinite(pressure).all()
    assert (pressure[:, :, -1] != 0).all()


def test_a_tiny_tilt_makes_a_tiny_change_in_proportion():
    upright, tiny, double = (
        samples(1, array__tilt=tilt, signal__snr=None)["pressure"] for tilt in (0, 0.01, 0.02)
    )
    ratio = np.linalg.norm(double - upright) / np.linalg.norm(tiny - upright)
    assert ratio == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("cast", ["swellex96/i9605.prn", "argo_crete/R6903247_064.nc"])
def test_a_cast_measured_at_sea_gives_a_dataset(shared, tmp_path, cast):
    changes = {"ocean.profile": shared / "data" / cast, "ocean.bottom": 216.5}
    data = generate("savex", tmp_path / "d", 2, overrides=SMALL | changes)
    profile = np.array(json.loads(data.attrs["scenario"])["ocean"]["profile"])
    assert (profile[0, 0], profile[-1, 0] >= 216.5) == (0, True)
    loss = -10 * np.log10(
        (abs(data.pressure) ** 2).sum() / (abs(data.source_spectrum) ** 2).sum() / 6
    )
    assert 50 < loss < 85


def test_a_changed_cast_is_another_job(tmp_path):
    cast = tmp_path / "cast.csv"
    cast.write_text("depth,speed\n0,1510\n50,1500\n100,1501\n")
    generate("savex", tmp_path / "d", 1, overrides=SMALL | {"ocean.profile": cast})
    cast.write_text("depth,speed\n0,1511\n50,1500\n100,1501\n")
    with pytest.raises(InputError, match=r"different dataset \(ocean.profile"):
        generate("savex", tmp_path / "d", 1, overrides=SMALL | {"ocean.profile": cast})


def test_a_chart_gives_positions_path_labels_and_the_share_redrawn(tmp_path):
    deep = {"source.depth": 100, "signal.frequencies": [100], "source.range": 3000}
    data = generate("savex", tmp_path / "d", 12, overrides=deep)
    assert data.attrs["engine"] == "coupled"
    assert data.attrs["redrawn_share"] == data.redraws.sum() / (data.redraws.sum() + 12) > 0
    guess = 3000 * (data.array_bottom_depth / data.mean_bottom_depth) ** 2
    np.testing.assert_allclose(data.flat_range, guess, rtol=2e-3)
    assert np.unique(data.latitude).size == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"samples": 0}, "samples must be from 1"),
        ({"samples": 2, "seed": -1}, "seed must be from 0"),
        ({"samples": 2, "workers": 0}, "workers must be from 1"),
        ({"samples": 2, "workers": 1, "scheduler": "unused"}, "not both"),
        ({"samples": 2, "overrides": ["signal.frequencies=none"]}, "signal.frequencies is missing"),
        ({"samples": 2, "overrides": ["signal.snapshots=99999"]}, "the limit is"),
    ],
)
def test_a_bad_request_writes_nothing(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        generate("savex", tmp_path / "d", **arguments)
    assert not (tmp_path / "d").exists()


def refusing_under(nearest, monkeypatch):
    def solver(ocean, frequency, source_depth, distance, depth, *_):
        if distance < nearest:
            raise UnsupportedError("too near")
        return np.full((len(frequency), 1, len(depth)), distance, complex), "modes"

    monkeypatch.setattr("seaduct.generate.array.green_values", solver)


def test_a_rare_refusal_is_replaced_and_reported(tmp_path, monkeypatch):
    overrides = SMALL | {"source.spectrum": "flat", "signal.snr": None}
    first = load("savex", overrides).columns(400)["source.range"]
    refusing_under(1100, monkeypatch)
    data = generate("savex", tmp_path / "d", 400, overrides=overrides, workers=1)
    kept = first >= 1100
    assert np.array_equal(data.refusals == 0, kept)
    assert np.array_equal(data.range[kept], first[kept])
    assert data.range.min() >= 1100
    assert data.pressure[:, 0, 0, 0].values == pytest.approx(data.range.values)
    assert data.attrs["refused_share"] == data.refusals.sum() / (data.refusals.sum() + 400) > 0
    at = int(kept.argmin())
    assert dataset_job("savex", 400, 0, overrides).work(at, 1)["range"][0] == data.range[at]


def test_frequent_refusals_stop_the_run(monkeypatch):
    refusing_under(3000, monkeypatch)
    with pytest.raises(UnsupportedError, match=r"sample \d+ \(source.range = .*too near"):
        samples(40)


def test_one_sample_is_told_in_the_singular(tmp_path, caplog, monkeypatch):
    refusing_under(0, monkeypatch)
    with caplog.at_level("INFO", "seaduct"):
        generate("savex", tmp_path / "d", 1, overrides=SMALL)
    assert "Wrote 1 sample to" in caplog.text
