"""The default method, on a small band of a level ocean."""

import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest

from seaduct.acoustics import InputError
from seaduct.generate import dataset_job, open_samples
from seaduct.learn import Examples, estimate_range, load_model, train
from seaduct.learn import run as runs
from seaduct.learn.layout import Layout
from seaduct.learn.network import course, head
from seaduct.learn.network.bank import LABELS, Bank, unit
from seaduct.learn.network.calibration import calibrated_tail
from seaduct.learn.network.clustering import Clusters, example_labels, founders
from seaduct.learn.network.matching import CANDIDATES, Matcher, by_chance
from seaduct.learn.network.posterior import interval
from seaduct.learn.network.steering import uprighting
from seaduct.learn.network.whitening import whiten
from seaduct.learn.scores import bias, mape, score

SMALL = {
    "ocean.bottom": 100,
    "source.range": {"uniform": [2000, 4000]},
    "signal.frequencies": [200, 215, 240, 260, 290, 305, 330, 360, 375, 410, 430, 455, 480, 500],
    "array.depths": {"start": 20, "stop": 75, "step": 5},
}
STORED = Path(__file__).parents[1] / "stored"
QUICK = {"lessons": 2500, "epochs": 8, "width": 16}


def simulated(count, seed, **changes):
    overrides = SMALL | {key.replace("__", "."): value for key, value in changes.items()}
    job = dataset_job("savex", count, seed, overrides)
    block = job.work(0, count)
    names = "pressure", "range", "flat_range", "tilt", "source_depth", "array_bottom_depth"
    return xr.Dataset(
        {name: (job.variables[name].dims, block[name]) for name in names},
        {"frequency": job.coordinates["frequency"], "depth": ("element", job.coordinates["depth"])},
        {"seed": seed},
    )


def gaussian(seed, *shape):
    return np.random.default_rng(seed).normal(size=(*shape, 2)).astype("f4").view("c8")[..., 0]


def hearing(data, pressure):
    return data.assign(pressure=(data["pressure"].dims, pressure))


@pytest.fixture(scope="module")
def moored():
    """Two moorings in different depths, with arrays that never leaned."""
    return [
        simulated(500, seed, array__tilt=0, ocean__bottom=depth).assign(array=name)
        for seed, (name, depth) in enumerate({"deep": 100, "shallow": 94}.items())
    ]


@pytest.fixture(scope="module")
def model(moored):
    return train(moored, replicas=800, **QUICK)


@pytest.fixture(scope="module")
def unseen():
    return simulated(200, 9).assign(array="deep")


def test_it_ranges_at_tilts_that_it_never_saw(model, unseen):
    scores = score(estimate_range(model, unseen), unseen)
    assert scores.loc["range", "answered"] >= 194
    assert scores.loc["range", "mape"] < 0.7
    assert scores.loc["range", "coverage"] > 0.88
    assert scores.loc["range", "width"] < 4
    assert scores.loc["tilt", "rms"] < 0.3
    assert scores.loc["source_depth", "rms"] < 1.2


@pytest.mark.parametrize("end", [2020, 3980])
def test_the_ends_are_not_drawn_inward(model, end):
    data = simulated(40, 5, source__range=end).assign(array="deep")
    assert abs(bias(estimate_range(model, data)["range"], end)) < 0.5


def test_the_mooring_matters_and_is_worked_out_if_unnamed(model):
    data = simulated(60, 3, ocean__bottom=94, source__range={"uniform": [2000, 3400]})
    named, unnamed, wrong = (
        estimate_range(model, data, array=name, guess=True)["range"]
        for name in ("shallow", None, "deep")
    )
    assert mape(named, data["range"]) < 0.7
    assert np.median(abs(unnamed / data["range"].values - 1)) < 0.006
    assert mape(wrong, data["range"]) > 5


@pytest.mark.parametrize("level", [0, np.nan, 1, 100])
def test_a_dead_element_costs_little(model, unseen, level):
    pressure = unseen["pressure"].values.copy()
    pressure[..., 4] = level * pressure.std() * gaussian(0, *pressure.shape[:3])
    ranges = estimate_range(model, hearing(unseen, pressure))["range"]
    assert ranges.notna().mean() > 0.9
    assert mape(ranges, unseen["range"]) < 0.8


def test_level_colour_snapshots_and_batching_change_little_or_nothing(model, unseen):
    pressure, plain = unseen["pressure"].values, estimate_range(model, unseen, guess=True)["range"]

    def ranged(changed):
        return estimate_range(model, hearing(unseen, changed), guess=True)["range"]

    for changed in pressure * 1e-22, pressure * 1e22j, pressure * np.array([1, 2j])[:, None, None]:
        assert np.median(abs(ranged(changed) / plain - 1)) < 1e-5
    assert mape(ranged(pressure * np.geomspace(1, 100, 14)[:, None]), unseen["range"]) < 0.8
    alone = estimate_range(model, unseen.isel(sample=[77]), guess=True)["range"]
    assert alone[0] == pytest.approx(plain[77], 1e-5)


def test_what_is_no_known_source_gets_a_status_and_no_range(model, unseen):
    pressure = unseen["pressure"].values
    cases = {
        "no signal": 0 * pressure,
        "no match above noise": gaussian(1, *pressure.shape),
        "too many dead elements": pressure * (np.arange(12) < 3),
    }
    for status, changed in cases.items():
        table = estimate_range(model, hearing(unseen, changed))
        assert set(table["status"]) == {status}
        assert table.drop(columns=["time", "array", "status"]).isna().all(axis=None)
    far = simulated(60, 4, source__range={"uniform": [7000, 12000]}).assign(array="deep")
    assert (estimate_range(model, far)["status"] != "ok").mean() > 0.85


def test_fine_tuning_on_a_recording_corrects_ranges_that_it_never_reached(model):
    """The water is 2% deeper than the model's, and the recording has a range and a time only."""
    recording = simulated(400, 6, ocean__bottom=102, source__range={"uniform": [2200, 3100]})
    time = np.datetime64("2015-05-25") + np.arange(400) * np.timedelta64(10, "s")
    recording = recording[["pressure", "range"]].assign(time=("sample", time), array="deep")
    tuned = train(recording, start=model)
    for span, most in ([2200, 3100], 0.7), ([3400, 3900], 2.5):
        data = simulated(60, 7, ocean__bottom=102, source__range={"uniform": span})
        before, after = (
            estimate_range(m, data, array="deep", guess=True)["range"] for m in (model, tuned)
        )
        assert bias(before, data["range"]) == pytest.approx(-4, abs=1)
        assert mape(after, data["range"]) < most


def test_one_frequency_with_several_snapshots_needs_no_options():
    tone = {"signal__frequencies": [250], "signal__snapshots": 4, "signal__snr": 20}
    tone |= {"array__depths": {"start": 5, "stop": 95, "step": 3}, "source__depth": 50}
    model, data = train(simulated(800, 0, **tone), **QUICK), simulated(100, 1, **tone)
    scores = score(estimate_range(model, data), data).loc["range"]
    assert scores["answered"] > 85
    assert scores["median"] < 1
    assert scores["coverage"] > 0.85
    data = simulated(100, 2, **tone | {"signal__snr": 2, "signal__snapshots": 1})
    table = estimate_range(model, data)
    reach = np.maximum(table["range_high"] / table["range"], table["range"] / table["range_low"])
    assert (table["status"] == "ambiguous").any()
    assert (reach[table["status"] == "ambiguous"] > 1.2).all()
    assert (abs(table["range"] / data["range"].values - 1)[table["status"] == "ok"] < 0.2).all()


def test_learning_the_replicas_resumes_to_the_same_bank(moored, tmp_path, monkeypatch):
    for name in "_LEAST_SECONDS", "_WORK_PER_SAVE":
        monkeypatch.setattr(runs, name, 0)
    monkeypatch.setattr(course, "_STRIDE", 100)
    examples, options = (
        Examples([open_samples(moored[0])]),
        course.Settings(replicas=99, lessons=100),
    )

    def material(folder):
        return course.Course(examples, options, runs.Run(folder=folder), None).material()

    whole, learn, calls = material(None), Clusters.learn, []

    def failing(*arguments):
        calls.append(len(arguments[1]))
        if len(calls) == 3:
            raise KeyboardInterrupt
        learn(*arguments)

    monkeypatch.setattr(Clusters, "learn", failing)
    with pytest.raises(KeyboardInterrupt):
        material(tmp_path)
    resumed = material(tmp_path)
    assert sum(calls) == 500 + calls[2]
    assert all(whole[name].tobytes() == resumed[name].tobytes() for name in whole)


def test_data_that_cannot_be_learned_is_refused(unseen):
    with pytest.raises(InputError, match="at least two"):
        train(unseen.isel(element=[0]))
    with pytest.raises(InputError, match="nothing but zeros"):
        train(hearing(unseen, 0 * unseen["pressure"].values))


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_stored_model_opens_ranges_and_is_saved_in_todays_format(version, tmp_path):
    model = load_model(STORED / version / "replica-net.model")
    data = simulated(30, 2, source__range={"uniform": [2000, 2500]})
    assert (model.method, model.layout.depth.size) == ("replica-net", 12)
    table = estimate_range(model, data)
    assert (table["status"] == "ok").mean() > 0.8
    assert mape(table["flat_range"], data["range"]) < 1
    model.save(tmp_path / "again.model")
    assert estimate_range(tmp_path / "again.model", data).equals(table)


def test_a_model_of_format_1_gives_what_its_release_gave():
    with np.load(STORED / "1/ranges.npz") as kept:
        data = hearing(simulated(len(kept["pressure"]), 2), kept["pressure"])
        table = estimate_range(STORED / "1/replica-net.model", data)
        for name in "range", "range_low", "range_high", "tilt":
            np.testing.assert_allclose(table[name], kept[name], 1e-4, 1e-3)


@given(st.integers(1, 20), st.integers(2, 9), st.integers(1, 70), st.floats(-5, 5))
def test_the_search_is_bartletts_at_the_best_tilt(frequencies, elements, count, tilt):
    layout = Layout(np.linspace(300, 900, frequencies), np.linspace(20, 60, elements + 6), {})
    fields = unit(gaussian(count, count, frequencies, elements + 6))
    labels = np.zeros(count, LABELS)
    labels["range"], labels["count"] = 1000 + np.arange(count), 1
    samples = whiten((fields[-1] * uprighting(layout, np.array([-tilt])))[:, None])
    bank = Bank.unpacked(Bank(fields.conj(), labels).packed())
    matches = Matcher(bank, layout, 6, 0, None)(samples, np.ones((1, count), bool))
    assert matches.valid.sum() == min(count, CANDIDATES)
    assert (matches.replica[0, 0], matches.tilt[0, 0]) == (count - 1, pytest.approx(tilt, abs=0.05))
    valid = matches.valid[0]
    upright = samples.vectors * uprighting(layout, matches.tilt[0, valid])
    power = (abs((upright * fields[matches.replica[0, valid]].conj()).sum(2)) ** 2).sum(1)
    np.testing.assert_allclose(matches.score[0, valid] + 1, power, atol=0.02)


@pytest.mark.parametrize("snapshots", [3, 9])
def test_snapshots_reduce_to_the_covariances_principal_eigenvector(snapshots):
    pressure = gaussian(0, 2, snapshots, 4, 6)
    covariance = np.einsum("bsfi,bsfj->bfij", pressure, pressure.conj())
    principal, samples = np.linalg.eigh(covariance)[1][..., -1], whiten(pressure)
    overlap = abs((principal.conj() * samples.vectors).sum(axis=2)) ** 2
    np.testing.assert_allclose(overlap, samples.weights, 1e-3)


@pytest.mark.parametrize("frequencies", [1, 40])
def test_the_chance_of_a_match_in_noise_is_a_probability(frequencies):
    samples = whiten(gaussian(0, 1000, 1, frequencies, 12))
    power = (abs((samples.vectors * unit(gaussian(1, frequencies, 12))).sum(2)) ** 2).sum(1)
    assert kstest(by_chance(power, samples), "uniform").statistic < 0.05


def test_a_replica_loses_its_noise_as_samples_join_it(unseen):
    field = unit(gaussian(0, 14, 12))
    pressure = gaussian(1, 200, 1, 14, 1) * field + 0.15 * gaussian(2, 200, 1, 14, 12)
    data = hearing(unseen, pressure).drop_vars(["tilt", "flat_range"]).assign(range=3000.0)
    examples = Examples([open_samples(data)])
    clusters, power = Clusters(examples, example_labels(examples, 0), 1), []
    for rows in np.split(np.arange(200), [1, 20]):
        clusters.learn(rows, True, lambda count: None)
        power.append(np.mean(abs((clusters.bank().replicas[0] * field).sum(1)) ** 2))
    assert power[0] < 0.85 < power[1] < 0.98 < power[2]


def test_founders_cover_the_ranges_that_a_dataset_has_few_of():
    labels = np.zeros(10_000, LABELS)
    labels["range"] = np.r_[np.full(9700, 2000), np.linspace(1000, 9000, 300)]
    assert np.sum(founders(labels, 330, np.random.default_rng(0)) >= 9700) > 295


def test_calibration_widens_an_overconfident_mixture_to_hold_95_per_cent():
    count, ones = 4000, np.ones((4000, 1))
    verdict = np.log(ones * [0.98, 0.01, 0.01])
    answer = head.Answer(np.log(ones * [1, 1e-9]), ones * [8, 8], ones * [0.01, 1], verdict, None)
    true = np.random.default_rng(0).logistic(8, 0.014, count)
    middle, low, high = interval(answer, calibrated_tail(answer, true))
    np.testing.assert_allclose(middle, 8, 1e-6)
    assert np.mean((low < true) & (true < high)) == pytest.approx(0.95, abs=0.002)
    assert high[0] - 8 == pytest.approx(0.014 * np.log(39), 0.06)


def test_water_deeper_than_any_in_training_widens_the_intervals_to_hold(model, unseen, caplog):
    estimate_range(model, unseen)
    assert not caplog.text
    data = simulated(80, 8, ocean__bottom=102.5).assign(array="deep")
    scores = score(estimate_range(model, data), data).loc["range"]
    assert scores["median"] == pytest.approx(200 * np.log(1.025), abs=0.5)
    assert scores["coverage"] > 0.7 and scores["width"] < 15
    assert re.search(r"lower on the array .* deeper .* [3-6]% too short", caplog.text)


@pytest.mark.parametrize("band", [slice(0, 5), slice(8, None)])
def test_the_intervals_hold_for_a_source_in_a_part_of_the_band(model, unseen, band):
    pressure = np.zeros_like(unseen["pressure"].values)
    pressure[:, :, band] = unseen["pressure"].values[:, :, band]
    scores = score(estimate_range(model, hearing(unseen, pressure)), unseen).loc["range"]
    assert scores["answered"] > 150 and scores["coverage"] > 0.88


@pytest.mark.parametrize(
    ("misread", "cause"), [(np.conj, "sign of FFT"), (lambda p: p[..., ::-1], "order of depth")]
)
def test_spectra_in_another_convention_get_no_range_and_a_hint(
    model, unseen, misread, cause, caplog
):
    table = estimate_range(model, hearing(unseen, misread(unseen["pressure"].values)))
    assert not (table["status"] == "ok").any()
    assert cause in caplog.text
