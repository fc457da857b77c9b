"""The framework that every method shares, tried with a method that costs nothing."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.generate import open_samples
from seaduct.learn import Examples, estimate_range, examples, load_model, method, train
from seaduct.learn import run as runs
from seaduct.learn.fitting import fit, import_keras
from seaduct.learn.network.method import METHODS

DIMS = "sample", "snapshot", "frequency", "element"


def dataset(count=200, snapshots=1, seed=0, **labels):
    """Samples whose first value is their range, and whose others count up."""
    distance = np.random.default_rng(seed).uniform(1000, 9000, count)
    pressure = np.zeros((count, snapshots, 3, 4), np.complex64) + np.arange(12).reshape(3, 4)
    pressure[:, :, 0, 0] = distance[:, None]
    variables = {name: ("sample", np.broadcast_to(v, count)) for name, v in labels.items()}
    return xr.Dataset(
        {"pressure": (DIMS, pressure), "range": ("sample", distance), **variables},
        {"frequency": [100.0, 200, 300], "depth": ("element", [10.0, 20, 30, 40])},
    )


def every(seconds, count):
    return np.datetime64("2015-05-25T22:00") + np.arange(count) * np.timedelta64(seconds, "s")


class Scale(method.Options):
    margin: float = 0.001


class Proportion:
    """Range in proportion to the first value."""

    options = Scale
    fits, interrupt = 0, False

    def fit(self, examples, options, run, start):
        def work():
            self.fits += 1
            first = examples.read(np.arange(len(examples)))[:, 0, 0, 0].real
            return {"ratio": np.median(examples.target / first)}

        weights = run.once("ratio", work)
        if self.interrupt:
            raise KeyboardInterrupt
        return weights

    def predictor(self, weights, options):
        def predict(examples, advance):
            found = weights["ratio"] * examples.read(np.arange(len(examples)))[:, 0, 0, 0].real
            low, high = found * (1 - options.margin), found * (1 + options.margin)
            status = np.where(found > 8000, "too far", "ok")
            return {"estimate": found, "low": low, "high": high, "status": status}

        return predict


@pytest.fixture(autouse=True)
def cheap(monkeypatch):
    monkeypatch.setitem(METHODS, method.DEFAULT, Proportion())
    return METHODS[method.DEFAULT]


def test_a_model_is_stored_whole_and_holds_no_pickle(tmp_path):
    data = dataset(array="north", time=every(10, 200))
    trained = train(data, tmp_path / "m.model", margin=0.01)
    assert [path.name for path in tmp_path.iterdir()] == ["m.model"]
    with np.load(tmp_path / "m.model", allow_pickle=False) as stored:
        assert json.loads(stored["header.json"])["format_version"] == 2
        assert stored["weights/ratio"] == pytest.approx(1)
    table = estimate_range(tmp_path / "m.model", data, tmp_path / "r.csv")
    pd.testing.assert_frame_equal(table, estimate_range(pickle.loads(pickle.dumps(trained)), data))
    written = pd.read_csv(tmp_path / "r.csv")
    assert list(written)[:6] == ["time", "array", "range", "range_low", "range_high", "flat_range"]
    assert (written["time"][1], written["array"][1]) == ("2015-05-25T22:00:10Z", "north")
    near = data["range"].values <= 8000
    np.testing.assert_allclose(written["range_high"][near], 1.01 * data["range"][near], 1e-6)
    assert written["range"][~near].isna().all()
    assert written["flat_range"].isna().all()
    assert estimate_range(trained, data, guess=True)["range"].notna().all()


def test_a_damaged_foreign_or_newer_model_is_refused(tmp_path):
    path = tmp_path / "m.model"
    train(dataset(), path)
    whole = path.read_bytes()

    def rewritten(name, change):
        path.write_bytes(whole)
        with zipfile.ZipFile(path) as old:
            members = {member: old.read(member) for member in old.namelist()}
        with zipfile.ZipFile(path, "w") as new:
            for member, content in (members | {name: change(members[name])}).items():
                new.writestr(member, content)

    rewritten("header.json", lambda text: text.replace(b'_version": 2', b'_version": 3'))
    with pytest.raises(InputError, match="format 3; upgrade"):
        load_model(path)
    np.save(tmp_path / "object.npy", np.array([{}]), allow_pickle=True)
    rewritten("spread.npy", lambda _: (tmp_path / "object.npy").read_bytes())
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
    path.write_bytes(whole.replace(np.float64(200).tobytes(), np.float64(201).tobytes()))
    with pytest.raises(InputError, match="damaged"):
        load_model(path)
    path.write_bytes(whole[:-40])
    with pytest.raises(InputError, match="cut short"):
        load_model(path)


def test_nothing_but_a_model_is_replaced(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not a model"):
        train(dataset(), notes)
    assert notes.read_text() == "mine"
    train(dataset(), path := tmp_path / "m.model")
    with pytest.raises(InputError, match="also an input"):
        train(dataset(), path, start=path)
    with pytest.raises(InputError, match="also an input"):
        estimate_range(path, dataset(), path)
    assert train(dataset(50), path).history == load_model(path).history


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.isel(frequency=[0, 1]), "2 frequencies at 100–200 Hz, but the model is for 3"),
        (lambda d: d.assign_coords(frequency=[100, 210, 300]), "at 210 Hz, but .* 200 Hz"),
        (lambda d: d.isel(element=[0, 1, 2]), "3 elements"),
        (lambda d: d.assign_coords(depth=d.depth + 1), "at 11 m, but .* 10 m"),
        (lambda d: d.assign(array="c"), "'c' is not one of the moorings: a, b"),
        (lambda d: d.assign_attrs(scenario='{"array": {"moorings": {"a": [31, 9]}}}'), "31, 9"),
    ],
)
def test_a_dataset_that_does_not_fit_is_refused(change, message):
    data = dataset(array=["a", "b"] * 100)
    data.attrs["scenario"] = '{"array": {"moorings": {"a": [30, 9], "b": [30, 9.1]}}}'
    with pytest.raises(InputError, match=message):
        estimate_range(train(data), change(data))
    if "moorings" not in message:
        with pytest.raises(InputError, match=message):
            train([data, change(data)])


def test_the_order_of_frequencies_and_elements_does_not_matter():
    data = dataset()
    turned = data.isel(frequency=[2, 0, 1], element=[3, 2, 1, 0]).drop_vars("range")
    model = train(data)
    pd.testing.assert_frame_equal(estimate_range(model, turned), estimate_range(model, data))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (dataset().drop_vars("range"), {}, "no range to learn"),
        (dataset(10), {}, "needs 20 labelled samples"),
        (dataset(flat_range=-1.0), {}, "a range of -1 m"),
        (dataset(), {"method": "cnn"}, "choose from replica-net, scm-fnn"),
        (dataset(), {"widht": 3}, "no option widht; it has margin"),
        (dataset(), {"margin": "wide"}, "the option margin: input should be a valid number"),
        (dataset(), {"seed": -1}, "seed must be"),
        ([], {}, "at least one dataset"),
    ],
)
def test_bad_training_input_names_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        train(data, **options)


def test_range_allows_for_each_moorings_spread_over_the_chart():
    data = dataset(4000, array=["a", "b"] * 2000)
    ratio = np.random.default_rng(1).uniform(0, 0.06, 4000) * np.tile([1, -0.5], 2000)
    data = data.assign(flat_range=data["range"], range=data["range"] * np.exp(ratio))
    model = train(data)
    table, true = estimate_range(model, data, guess=True), data["range"].values
    np.testing.assert_allclose(table["flat_range"], data["flat_range"], 1e-5)
    centres = np.log(table["range"] / table["flat_range"]).groupby(table["array"]).mean()
    np.testing.assert_allclose(centres, [0.03, -0.015], atol=0.002)
    assert 0.95 < np.mean((table["range_low"] < true) & (true < table["range_high"])) < 1
    nameless = estimate_range(model, data.drop_vars("array"), guess=True)
    assert (nameless["range_low"] <= table["range_low"]).all()
    assert (nameless["range_high"] >= table["range_high"]).all()

    one_bearing = dataset(array="a")
    one_bearing = one_bearing.assign(flat_range=one_bearing["range"] / 1.01)
    tuned = train(one_bearing, start=model)
    np.testing.assert_array_equal(tuned.spread, model.spread)
    assert [entry["samples"] for entry in tuned.history] == [4000, 200]


def test_datasets_mix_whatever_labels_and_snapshots_they_have():
    recorded = dataset(100, snapshots=3, time=every(10, 100))
    recorded["range"][:30] = np.nan
    drawn = dataset(tilt=1.0).assign(flat_range=lambda d: d["range"]).assign_attrs(seed=0)
    mixed = Examples([open_samples(drawn), open_samples(recorded)])
    assert mixed.recorded.tolist() == [False] * 200 + [True] * 100
    assert np.isnan(mixed.label("tilt")).sum() == 100
    pressure = mixed.read([0, 299])
    assert (pressure[:, :, 0, 0] != 0).tolist() == [[True, False, False], [True] * 3]
    model = train([drawn, recorded])
    assert (model.target, model.history[0]["samples"]) == ("flat_range", 270)


@given(st.integers(1, 70), st.integers(0, 99), st.booleans())
def test_batches_give_each_example_once_with_its_own_labels(size, seed, shuffled):
    rng = np.random.default_rng(seed)
    both = Examples([open_samples(dataset(130)), open_samples(dataset(45, seed=1))])
    chosen = both[rng.integers(175, size=150)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(examples, "_BUFFER_VALUES", 12 * 64)
        batches = list(chosen.batches(size, rng if shuffled else None))
    rows, pressure = (np.concatenate(part) for part in zip(*batches, strict=True))
    assert sorted(rows) == list(range(150))
    assert {len(batch.rows) for batch in batches[:-1]} == {size}
    np.testing.assert_allclose(pressure[:, 0, 0, 0].real, chosen.target[rows], 1e-6)


def test_a_recording_is_split_by_blocks_of_time_that_all_arrays_share():
    time = every(10, 2000)
    both = Examples([open_samples(dataset(2000, array=name, time=time)) for name in "ab"])
    kept, held = both.split(0.1, np.random.default_rng(0))
    assert len(held) == pytest.approx(400, abs=40)
    assert not np.isin(held.time, kept.time).any()
    steps = np.diff(np.unique(held.time)) / np.timedelta64(1, "s")
    assert np.sum(steps > 10) < 7
    with pytest.raises(InputError, match="too close in time"):
        Examples([open_samples(dataset(time=time[0]))]).split(0.1, np.random.default_rng(0))


def test_an_interrupted_training_resumes_only_as_the_same_job(tmp_path, cheap):
    path, cheap.interrupt = tmp_path / "m.model", True
    for data in dataset(seed=1), dataset():
        with pytest.raises(KeyboardInterrupt):
            train(data, path)
    assert cheap.fits == 2
    with pytest.raises(InputError, match="unfinished"):
        load_model(path)
    with runs.running(path, "", 0, False), pytest.raises(InputError, match="another command"):
        train(dataset(), path)
    with pytest.raises(KeyboardInterrupt):
        train(dataset(), path)
    cheap.interrupt = False
    train(dataset(), path)
    assert cheap.fits == 3
    assert list(tmp_path.iterdir()) == [path]


def test_the_loop_stops_early_at_its_best_and_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(runs, "_WORK_PER_SAVE", 0)
    keras, ones = import_keras(), np.ones((4, 1), np.float32)

    def fitted(folder, stop=None):
        network = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, None, False, "zeros")])
        network.compile(keras.optimizers.Adam(0.1), "mse")
        seen = []

        def training(rng):
            seen.append(rng.random())
            if len(seen) == stop:
                raise KeyboardInterrupt
            return [(ones, (2 + seen[-1]) * ones)]

        run = runs.Run(folder=folder)
        losses = fit(
            network, training, lambda: [(ones, ones / 2)], run, steps=1, epochs=99, patience=3
        )
        return losses.tolist(), network.get_weights()[0].item(), len(seen)

    losses, weight, epochs = fitted(None)
    assert (epochs, weight) == (8, pytest.approx(0.5, abs=0.03))
    with pytest.raises(KeyboardInterrupt):
        fitted(tmp_path, stop=7)
    assert fitted(tmp_path) == (losses, weight, 2)


def test_keras_in_the_callers_own_precision_is_refused():
    config = import_keras().config
    config.set_dtype_policy("mixed_float16")
    try:
        with pytest.raises(InputError, match="set to jax, float32, mixed_float16"):
            import_keras()
    finally:
        config.set_dtype_policy("float32")


def test_a_full_disk_keeps_the_earlier_model_and_the_checkpoints(tmp_path, cheap):
    resource, path = pytest.importorskip("resource"), tmp_path / "m.model"
    train(dataset(seed=1), path)
    earlier, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) - 100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"m\.model"):
            train(dataset(), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == earlier
    train(dataset(), path)
    assert cheap.fits == 2 and path.read_bytes() != earlier
    assert list(tmp_path.iterdir()) == [path]


def test_a_corrupt_checkpoint_is_made_again_and_a_corrupt_chunk_gives_no_model(tmp_path, cheap):
    path, data, cheap.interrupt = tmp_path / "m.model", tmp_path / "d.zarr", True
    dataset().to_zarr(data, consolidated=False)
    with pytest.raises(KeyboardInterrupt):
        train(data, path)
    kept, cheap.interrupt = tmp_path / "m.model.unfinished/ratio.checkpoint", False
    kept.write_bytes(kept.read_bytes().replace(b"NUMPY", b"NUMBY"))
    assert train(data, path).weights["ratio"] == pytest.approx(1) and cheap.fits == 2
    (data / "pressure/c/0/0/0/0").write_bytes(b"spoiled")
    with pytest.raises(InputError, match=r"d\.zarr is damaged"):
        train(data, tmp_path / "other.model")
    assert sorted(tmp_path.iterdir()) == [data, path]


def test_the_commands_pass_options_on_and_print_scores(tmp_path, capsys):
    data, model, table, figure = (
        str(tmp_path / name) for name in ("d.zarr", "m", "r.csv", "f.svg")
    )
    dataset().to_zarr(data, consolidated=False)
    for command in (
        ["train", data, data, "--out", model, "--margin", "0.05"],
        ["range", model, data, "--out", table, "--array", "west", "--plot", figure],
    ):
        build()(command, result_action="return_value")
    printed = capsys.readouterr().out
    assert "range: MAPE 0.00%" in printed
    assert "median width 10.0%" in printed
    assert set(pd.read_csv(table)["array"]) == {"west"}
    assert "<svg" in (tmp_path / "f.svg").read_text()
