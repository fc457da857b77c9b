import numpy as np
import pytest
import xarray as xr
from sklearn.svm import LinearSVC

from seaduct.acoustics import InputError
from seaduct.generate import dataset_job
from seaduct.learn import estimate_range, load_model, scm, train
from seaduct.learn.method import checked_options
from seaduct.learn.paper.classes import class_ranges
from seaduct.learn.scores import mape

SMALL = {"ocean.bottom": 100, "source.range": {"uniform": [2000, 2600]}, "signal.snr": 20}
SMALL |= {"signal.frequencies": {"start": 200, "stop": 600, "step": 10}}
CLASSES = {"nearest": 2000, "farthest": 2600, "step": 20}


def simulated(count, seed, tilt):
    job = dataset_job("savex", count, seed, SMALL | {"array.tilt": tilt})
    block = job.work(0, count)
    variables = {name: (job.variables[name].dims, block[name]) for name in ("pressure", "range")}
    variables["tilt"] = "sample", block["tilt"]
    coordinates = {"frequency": job.coordinates["frequency"]}
    return xr.Dataset(variables, coordinates | {"depth": ("element", job.coordinates["depth"])})


@pytest.fixture(scope="module")
def upright():
    return simulated(240, 0, 0)


@pytest.fixture(scope="module")
def leaning():
    return simulated(40, 1, 4)


def test_the_defaults_are_the_papers():
    options = checked_options("scm-fnn", {})
    settings = options.width, options.layers, options.learning_rate, options.batch_size
    assert (*settings, options.epochs, options.patience) == (5000, 2, 1e-5, 100, 100, 5)
    assert class_ranges(np.array([3000.0]), options).tolist() == list(range(1000, 9001, 10))
    assert class_ranges(np.array([2.0, 9504]), options)[[0, -1]].tolist() == [10, 9500]
    assert checked_options("gcc-svm", {}).c == 1


def test_the_svm_is_scikit_learns(upright):
    some = upright.isel(sample=slice(80), frequency=slice(0, 40, 8))
    options = {"step": 100, "tilt_correction": False, "tolerance": 1e-4, "epochs": 2000}
    weights = train(some, method="scm-svm", **options).weights
    theirs = LinearSVC(loss="hinge", C=1, tol=1e-6, max_iter=100_000, random_state=0)
    theirs.fit(scm(some.pressure), some.range.values.round(-2))
    assert weights["ranges"].tolist() == theirs.classes_.tolist()
    np.testing.assert_allclose(weights["weights"], theirs.coef_.T, atol=1e-3)
    np.testing.assert_allclose(weights["bias"], theirs.intercept_, atol=1e-3)


@pytest.mark.parametrize("method", ["scm-svm", "gcc-svm"])
def test_tilt_correction_rescues_a_leaning_array(upright, leaning, method):
    unlabelled, errors = leaning[["pressure"]], {}
    for correct in True, False:
        model = train(upright, method=method, tilt_correction=correct, **CLASSES)
        errors[correct] = mape(estimate_range(model, unlabelled)["range"], leaning.range)
    assert errors[True] < 1 and errors[False] > 2 * errors[True]


def test_the_network_learns_is_stored_and_is_fine_tuned(upright, leaning, tmp_path):
    options = {"width": 24, "learning_rate": 3e-3, "batch_size": 24, "epochs": 8} | CLASSES
    path = tmp_path / "paper.model"
    train(upright.drop_vars("tilt"), path, "scm-fnn", split="random", **options)
    silent = leaning.copy(deep=True)
    silent.pressure[0] = 0
    table = estimate_range(load_model(path), silent)
    assert table["status"].tolist() == ["no signal"] + ["ok"] * 39
    assert mape(table["range"], leaning.range) < 1.5
    assert table["range"].between(table["range_low"], table["range_high"])[1:].all()
    assert table["tilt"].median() == pytest.approx(4, abs=0.2)

    tuned = train(upright, start=path, epochs=1, learning_rate=1e-9, split="blocks")
    np.testing.assert_allclose(estimate_range(tuned, silent)["range"], table["range"])
    with pytest.raises(InputError, match="width"):
        train(upright, start=path, width=8)


def test_resampling_is_an_option(upright):
    deep = upright.assign(mean_bottom_depth=100.0)
    model = train(deep, method="scm-svm", resample=1, resample_range=200, **CLASSES)
    assert model.weights["ranges"].size == 3


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("scm-fnn", {"width": 100_000}, "weights"),
        ("scm-fnn", {"step": 0.01}, "classes"),
        ("scm-svm", {"farthest": 500}, "farthest"),
        ("scm-svm", {"resample": 10_000}, "30,000 samples"),
    ],
)
def test_limits_are_stated(upright, method, options, cause):
    with pytest.raises(InputError, match=cause):
        train(upright.assign(mean_bottom_depth=100.0), method=method, **options)


def test_a_few_tones_need_the_correction_off(upright):
    with pytest.raises(InputError, match="--tilt-correction false"):
        train(upright.isel(frequency=slice(4)), method="gcc-svm")
