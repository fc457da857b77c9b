import numpy as np
import pandas as pd
import pytest

from seaduct import learn
from seaduct.acoustics import InputError
from seaduct.app.reports import study_augmentation
from seaduct.generate import generate
from seaduct.scenarios import load
from seaduct.studies import augmentation, sensitivity
from seaduct.studies.augmentation import TRAININGS, held_out

SITE = load(
    "savex",
    {
        "ocean.bottom": 100,
        "array.tilt": 0,
        "array.moorings": None,
        "array.depths": {"start": 24, "stop": 80, "step": 8},
        "source.bearing": None,
        "source.range": {"uniform": [1000, 3000]},
        "signal.frequencies": {"start": 200, "stop": 300, "step": 20},
    },
)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    path = tmp_path_factory.mktemp("survey") / "survey.zarr"
    data = generate(SITE, path, 400, 5, overrides={"ocean.surface_warming": 2}, workers=1)
    times = np.datetime64("2015-05-25", "ns") + np.arange(400) * 10**10
    return data[["pressure", "range"]].drop_attrs().assign(time=("sample", times)).load()


def test_the_folds_hold_out_every_block_once_in_long_stretches():
    blocks = np.arange(48).repeat(5)
    folds = np.array([held_out(blocks, fold) for fold in range(4)])
    assert (folds.sum(axis=0) == 1).all()
    assert np.count_nonzero(np.diff(folds[0])) == 6


def test_simulation_makes_up_for_a_hole(survey, tmp_path, monkeypatch):
    options = {"withhold": ["range=1600:2400"], "pretraining": 300, "workers": 1}
    options["samples"], train, starts = 200, learn.train, {}

    def train_an_svm(datasets, out, start, target, **_):  # which has no network to compile
        starts[out.stem] = start and start.path.stem
        train(datasets, out, "scm-svm", target=target, tilt_correction=False)

    monkeypatch.setattr(learn, "train", train_an_svm)
    study = study_augmentation(SITE, survey, tmp_path, **options)
    results = pd.read_csv(tmp_path / "results.csv")
    mape = results.pivot(index="training", columns="where", values="mape")["in the gaps"]
    assert set(mape.index) == set(TRAININGS)
    assert max(mape["filled"], mape["simulated"]) < min(mape["recorded"], mape["resampled"]) / 3
    sizes = results.groupby("training")["trained_on"].max()
    assert sizes["fine-tuned"] == sizes["filled"] - 200 == sizes["recorded"]
    assert {name: start for name, start in starts.items() if start} == {"fine-tuned-1": "simulated"}
    tested = study.trials.query("training == 'recorded'")
    assert len(tested) + tested["trained_on"].max() == 400
    assert "Filling takes the MAPE of range" in (tmp_path / "report.html").read_text()

    monkeypatch.setattr(learn, "train", None)
    assert augmentation(SITE, survey, out=tmp_path, **options).results.equals(study.results)

    model = tmp_path / "work" / "simulated.model"
    swept = sensitivity(SITE, "signal.snr=-30,20", 20, model=model, workers=1).results
    assert swept["mape"][0] > 3 * swept["mape"][1]


def test_what_cannot_be_studied_is_refused(survey):
    with pytest.raises(InputError, match="the scenario is for 81 frequencies"):
        augmentation("savex", survey)
    with pytest.raises(InputError, match="no range to learn"):
        augmentation(SITE, survey.drop_vars("range"))
    with pytest.raises(InputError, match="no sample has a range from 5000"):
        augmentation(SITE, survey, withhold={"range": (5000, 6000)})
    with pytest.raises(InputError, match="left to train on"):
        augmentation(SITE, survey[{"sample": slice(40)}])
