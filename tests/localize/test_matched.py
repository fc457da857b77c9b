import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from seaduct.acoustics import InputError, green_values
from seaduct.generate import dataset_job
from seaduct.generate.covariance import read_covariances
from seaduct.localize import Matcher, ambiguity, match
from seaduct.localize.matched.expansion import expand, recentre
from seaduct.localize.matched.processors import Processor
from seaduct.localize.matched.quality import _faulty
from seaduct.localize.matched.replica import replica
from seaduct.localize.matched.sediment import graded
from seaduct.localize.matched.site import Site
from seaduct.scenarios import load

AT_SEA = Path(__file__).parents[2] / "benchmarks" / "at_sea"
LEVEL = {
    "ocean.bottom": 100,
    "array.moorings": None,
    "signal.frequencies": {"start": 200, "stop": 500, "step": 10},
    "source.range": {"uniform": [1000, 5000]},
}
SILT = {"thickness": {"uniform": [2, 15]}, "speed": {"uniform": [1490, 1650]}, "density": 1.6}


def uniform(low, high):
    return {"uniform": [low, high]}


def simulated(count, seed=1, **changes):
    scenario = load("savex", LEVEL | {key.replace("__", "."): v for key, v in changes.items()})
    return dataset_job(scenario, count, seed).work(0, count)


def dataset(pressure, scenario):
    coordinates = {"frequency": list(scenario.signal.frequencies)}
    coordinates["depth"] = "element", list(scenario.array.depths)
    return xr.Dataset(
        {"pressure": (("sample", "snapshot", "frequency", "element"), pressure)}, coordinates
    )


def correlation(a, b):
    return abs((a * b.conj()).sum(-1)) ** 2 / (abs(a) ** 2).sum(-1) / (abs(b) ** 2).sum(-1)


@pytest.fixture(scope="module")
def matcher():
    return Matcher(load("savex", LEVEL))


@pytest.fixture(scope="module")
def drawn():
    return simulated(6)


@pytest.fixture(scope="module")
def layered():
    changes = {"ocean.bottom": uniform(98, 103), "array.bow": uniform(-2, 2)}
    changes |= {"ocean.seabed.layers": [SILT | {"attenuation": 0.4}]}
    scenario = load("savex", LEVEL | changes | {"source.depth": uniform(3, 90)})
    return Site(scenario, 0, np.array([150.0, 400, 900]), np.arange(16))


@settings(max_examples=12)
@given(st.lists(st.floats(-2, 2), min_size=13, max_size=13))
def test_a_replica_is_the_field_of_the_full_solver_over_a_lossy_layer(layered, z):
    values = layered.unknowns.at(np.array(z))[0]
    named = layered.scenario.values(dict(zip(layered.unknowns.keys, values, strict=True)))
    ocean = layered.scenario.ocean_at(named)
    depth, offset = layered.scenario.elements(named, ocean.bottom)
    field = green_values(ocean, layered.frequency, values[1], values[0], depth, offset)[0][:, 0]
    slopes = layered.array_slopes(values[2:5], ocean.bottom)
    made = replica(layered, expand(layered, values, np.arange(3)), values, slopes)
    assert correlation(field, made.field).min() > 0.97


def test_derivatives_agree_with_solving_again(layered):
    unknowns = layered.unknowns
    values = unknowns.at(np.random.default_rng(0).normal(size=unknowns.size))[0]
    modes = expand(layered, values, np.arange(2))
    slopes = layered.array_slopes(values[2:5], modes.bottom)
    made = replica(layered, modes, values, slopes)

    def across(change):  # a replica's length and phase mean nothing
        unit = made.field / np.linalg.norm(made.field, axis=1, keepdims=True)
        return change - unit * (unit.conj() * change).sum(axis=1, keepdims=True)

    for at in np.flatnonzero(unknowns.free):
        step = np.eye(unknowns.size)[at] * unknowns.scale * (3e-3 if at else 1e-5)
        high, low = (
            replica(layered, recentre(layered, modes, moved), moved, slopes).field
            for moved in (values + step, values - step)
        )
        expected = across(high - low) / (2 * step[at])
        miss = np.linalg.norm(across(made.rates[at]) - expected) / np.linalg.norm(expected)
        assert miss < 0.08, unknowns.keys[at]


def test_the_processors_are_their_textbook_formulas():
    rng = np.random.default_rng(0)
    pressure, w = (rng.normal(size=(*s, 2)) @ [1, 1j] for s in ((9, 1, 6), (1, 5, 6)))
    covariance = pressure[:, 0].T @ pressure[:, 0].conj()
    covariance /= np.trace(covariance).real
    unit, loading = w[0] / np.linalg.norm(w[0], axis=1, keepdims=True), 0.3 / 6
    inverse = np.linalg.inv(covariance + loading * np.eye(6))
    expected = {
        "bartlett": np.einsum("wi,ij,wj->w", unit.conj(), covariance, unit).real,
        "mvdr": 1 / np.einsum("wi,ij,wj->w", unit.conj(), inverse, unit).real / (1 + loading),
    }
    for method, power in expected.items():
        processor = Processor(method, 0.3)
        heard = processor.hear(pressure, np.ones(6, bool))
        np.testing.assert_allclose(processor.output(heard, w.swapaxes(1, 2), 0)[0], power)


def test_it_finds_the_source_the_tilt_and_the_ocean(matcher, drawn):
    found = matcher.estimate(drawn["pressure"])
    assert set(found["status"]) == {"ok"} and found["power"].min() > 0.6
    np.testing.assert_allclose(found["range"], drawn["range"], rtol=2e-3)
    np.testing.assert_array_equal(found["range"], found["flat_range"])
    for name, within in ("source_depth", 0.4), ("tilt", 0.15), ("seabed_speed", 25):
        np.testing.assert_allclose(found[name], drawn[name], atol=within)
    alone = pickle.loads(pickle.dumps(matcher)).estimate(1e-9 * drawn["pressure"][4:5])
    assert alone["range"][0] == pytest.approx(found["range"][4], rel=1e-5)


def test_it_searches_depths_bow_and_a_sediment():
    changes = {"source__depth": uniform(3, 90), "array__bow": uniform(-2, 2)}
    changes |= {"ocean__bottom": uniform(97, 103), "array__depth_offset": uniform(-1, 1)}
    changes |= {"ocean__seabed__layers": [SILT], "signal__snr": 20}
    changes |= {"signal__frequencies": {"start": 100, "stop": 340, "step": 20}}
    drawn = simulated(2, **changes)
    scenario = load("savex", LEVEL | {key.replace("__", "."): v for key, v in changes.items()})
    found = Matcher(scenario).estimate(drawn["pressure"])
    np.testing.assert_allclose(found["range"], drawn["range"], rtol=0.01)
    for name in "source_depth", "bow", "bottom_depth", "depth_offset":
        np.testing.assert_allclose(found[name], drawn[name], atol=0.5)


@pytest.mark.parametrize("start", ["source", "receiver"])
def test_range_allows_for_a_known_slope(start):
    changes = {"ocean.bottom": [[0, 100], [5000, 108]], "ocean.range_from": start}
    scenario = load("savex", LEVEL | changes)
    drawn = dataset_job(scenario, 3, 1).work(0, 3)
    found = Matcher(scenario).estimate(drawn["pressure"])
    assert abs(drawn["flat_range"] / drawn["range"] - 1).max() > 0.04
    np.testing.assert_allclose(found["range"], drawn["range"], rtol=0.01)


def test_mvdr_finds_the_source_in_a_covariance():
    drawn = simulated(3, signal__snapshots=20, signal__snr=0)
    found = Matcher(load("savex", LEVEL), method="mvdr").estimate(drawn["pressure"])
    np.testing.assert_allclose(found["range"], drawn["range"], rtol=2e-3)


@pytest.mark.parametrize("noise", ["white", "surface"])
@pytest.mark.parametrize("snapshots", [1, 8])
def test_noise_alone_gets_no_range(matcher, noise, snapshots):
    drawn = simulated(3, signal__snr=-90, signal__noise=noise, signal__snapshots=snapshots)
    found = matcher.estimate(drawn["pressure"])
    assert set(found["status"]) == {"no signal"} and np.isnan(found["range"]).all()
    assert np.isfinite(matcher.estimate(drawn["pressure"][:1], guess=True)["range"]).all()


def test_spectra_of_the_wrong_sign_get_no_range(matcher, drawn):
    found = matcher.estimate(drawn["pressure"][:3].conj())
    assert "ok" not in found["status"] and np.isnan(found["range"]).all()


def test_dead_loud_and_reversed_elements_are_left_out(matcher, drawn):
    pressure = drawn["pressure"].copy()
    pressure[0, ..., 3] = np.nan
    pressure[1, ..., 5] = (
        30 * pressure[5, ..., 5] * abs(pressure[1]).mean() / abs(pressure[5]).mean()
    )
    pressure[2, ..., 8] *= -1
    pressure[3, ..., 2:] = 0
    pressure[4, :, ::2] = 0
    found = matcher.estimate(pressure[:5])
    assert list(found["left_out"]) == ["35.25", "42.75", "54", "", ""]
    assert list(found["status"]) == ["ok", "ok", "ok", "too few elements", "ok"]
    np.testing.assert_allclose(
        found["range"][[0, 1, 2, 4]], drawn["range"][[0, 1, 2, 4]], rtol=3e-3
    )


def test_the_scenario_picks_from_a_dataset_in_any_order(matcher, drawn, tmp_path):
    data = dataset(drawn["pressure"][:2], matcher.scenario)
    data = data.isel(frequency=slice(None, None, -1), element=slice(None, 0, -1))
    band = {"signal.frequencies": {"start": 200, "stop": 400, "step": 10}}
    table = match("savex", data, tmp_path / "out.csv", overrides=LEVEL | band)
    np.testing.assert_allclose(table["range"], drawn["range"][:2], rtol=3e-3)
    assert list(pd.read_csv(tmp_path / "out.csv")) == list(table)
    surface = ambiguity("savex", data, 1, overrides=LEVEL | band)
    top = surface.isel(surface.argmax(...))
    assert float(top.flat_range) == pytest.approx(table["range"][1], abs=10)
    assert float(top) == pytest.approx(table["power"][1], abs=0.01)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"signal.frequencies": [2000]}, {}, "include none of signal.frequencies"),
        ({"array.depths": [5, 10, 15, 20]}, {}, "aren't those of array.depths"),
        ({"source": None}, {}, "source.range is missing"),
        ({"source.range": uniform(20, 60)}, {}, "needs sources beyond"),
        ({"source.range": uniform(1e3, 2e7)}, {"method": "music"}, "no method 'music'"),
        ({"array.moorings": {"a": [32, 126], "b": [33, 126]}}, {"array": "c"}, "not one of the"),
    ],
)
def test_what_cannot_be_matched_is_refused(matcher, drawn, changes, options, message):
    data = dataset(drawn["pressure"], matcher.scenario)
    with pytest.raises(InputError, match=message):
        match("savex", data, overrides=LEVEL | changes, **options)


def test_a_cruise_from_another_solver(shared):
    folder = shared / "reference" / "cruise"
    truth, scenario = pd.read_csv(folder / "truth.csv")[::14], load(folder / "scenario.toml")
    data = dataset(np.load(folder / "spectra.npz")["pressure"][::14], scenario)
    data["array"] = "sample", truth["array"].to_numpy(str)
    table = match(scenario, data, workers=1).set_index(truth.index)
    for name, most in ("flat_range", 0.005), ("range", 0.035):
        assert (table[name] / truth[name] - 1).abs().mean() < most
        assert truth[name].between(table[f"{name}_low"], table[f"{name}_high"]).mean() >= 0.85


@pytest.mark.parametrize(
    ("site", "effort", "distance", "depth", "left_out"),
    [
        ("north_elba_1993", 0.5, (5600, 280), (80, 8), "66.72"),
        ("asiaex_2001", 0.05, (1720, 51.6), (48.5, 3), "84.5"),
    ],
)
def test_sources_measured_at_sea(shared, site, effort, distance, depth, left_out):
    folder = shared / "data" / site
    data = read_covariances(folder / "covariance.npz")
    profile = {"ocean.profile": str(folder / "profile.csv")}
    row = match(AT_SEA / f"{site}.toml", data, overrides=profile, effort=effort).iloc[0]
    assert row["range"] == pytest.approx(distance[0], abs=distance[1])
    assert row["source_depth"] == pytest.approx(depth[0], abs=depth[1])
    assert row["left_out"] == left_out


def test_a_dataset_that_names_no_mooring_is_tried_at_each(caplog):
    chart = {"ocean.bottom": {"depth": 100, "relief": 6, "relief_length": 9000, "seed": 3}}
    scenario = load("savex", chart | {key: LEVEL[key] for key in list(LEVEL)[2:]})
    drawn = dataset_job(scenario, 4, 2).work(0, 4)
    assert np.ptp(drawn["array_bottom_depth"]) > 2
    data = dataset(drawn["pressure"], scenario)
    found = match(scenario, data, effort=0.02, workers=1)
    assert "each of vla1, vla2 is tried" in caplog.text and set(found["array"]) == {""}
    assert found["flat_range"].to_numpy() == pytest.approx(drawn["flat_range"], rel=0.015)
    data["array"] = "sample", np.char.upper(drawn["array"].astype(str))
    named = match(scenario, data, effort=0.02, workers=1)
    assert list(named["array"]) == list(drawn["array"])
    assert list(named["flat_range"]) == list(found["flat_range"])


def test_at_one_tone_a_misfit_that_neighbours_share_is_no_faulty_element():
    live, residual = np.arange(48) != 3, np.full((1, 48), 0.01 + 0j)
    residual[0, 24] = 0.12
    assert _faulty(residual * live, live) == 24
    residual[0, 25] = 0.09
    assert _faulty(residual * live, live) is None


def test_a_thin_graded_layer_gets_another_beneath_it_and_a_thick_one_does_not():
    def layers(thickness):
        layer = {"thickness": thickness, "speed": [uniform(1500, 1600), 1580], "density": 1.75}
        seabed = {"ocean.seabed.layers": [layer], "ocean.seabed.speed": uniform(1550, 1800)}
        scenario = load("savex", LEVEL | seabed)
        freed = load(scenario, graded(scenario, np.array([170.0]))).ocean.seabed.layers
        assert freed[0] == scenario.ocean.seabed.layers[0]
        return freed

    assert layers(2.5)[1].thickness.support == (0, 22.5)
    assert len(layers(uniform(1, 15))) == 1


def test_a_few_tones_in_a_band_of_noise_are_matched_alone(matcher, drawn):
    field, rng = drawn["pressure"][:3], np.random.default_rng(0)
    field = 4 * field / np.linalg.norm(field, axis=3, keepdims=True)
    lines = np.isin(np.arange(field.shape[2]), [5, 14, 27])[:, None]
    noise = 0.2 * rng.normal(size=(*field.shape, 2)) @ [1, 1j]
    found = matcher.estimate(field * lines + noise)
    assert list(found["status"]) == ["ok"] * 3
    assert found["range"] == pytest.approx(drawn["range"][:3], rel=0.01)


def test_a_false_peak_from_a_tilt_that_the_scenario_rules_out_is_no_match(caplog):
    long = LEVEL | {
        "ocean": {
            "profile": [[0, 1522], [20, 1500], [60, 1491], [216, 1488]],
            "bottom": 216,
            "seabed": {"speed": 1600, "density": 1.76, "attenuation": 0.3},
        },
        "array.depths": np.linspace(94, 212, 21).tolist(),
        "source.depth": uniform(2, 200),
    }
    long.pop("ocean.bottom")
    heard = dataset_job(load("savex", long | {"array.tilt": 2.5}), 5, 5).work(0, 5)
    found = Matcher(load("savex", long | {"array.tilt": 0})).estimate(heard["pressure"], guess=True)
    wrong = np.abs(found["range"] / heard["range"] - 1) > 0.1
    assert wrong.sum() >= 3 and set(found["status"][wrong]) == {"no match"}
    assert "tilt of 2.5°" in caplog.text


def test_the_central_ocean_is_solved_once_for_sources_at_every_depth(monkeypatch):
    changes = {"source.depth": uniform(5, 95), "array.tilt": 0}
    matcher, heard = Matcher(load("savex", LEVEL | changes), quick=True), simulated(6, **changes)
    matcher.estimate(heard["pressure"][:1])
    monkeypatch.setattr("seaduct.localize.matched.modes.find", None)
    found = matcher.estimate(heard["pressure"])
    assert found["source_depth"] == pytest.approx(heard["source_depth"], abs=1)
    assert np.ptp(heard["source_depth"]) > 40
