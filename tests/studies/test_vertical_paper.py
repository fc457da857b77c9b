import numpy as np
import pandas as pd
import pytest

from seaduct import learn
from seaduct.acoustics import InputError
from seaduct.app.cli import main
from seaduct.learn.paper.classes import ClassifierOptions
from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane
from seaduct.studies import vertical_paper
from seaduct.studies.papers import vertical_tables as tables
from seaduct.studies.papers.vertical import TRIALS
from seaduct.studies.papers.vertical_cruise import Cruise

SMALL = {"ocean.bottom": 100, "source.range": {"uniform": [2500, 4000]}}
SMALL |= {"signal.frequencies": {"start": 200, "stop": 500, "step": 10}}


def test_a_cruise_is_the_same_in_any_blocks_and_its_labels_agree():
    scenario = load("savex", SMALL)
    cruise = Cruise(scenario, 3, 10, 20)
    whole, part = cruise(0, 9), cruise(6, 3)
    for name, values in part.items():
        np.testing.assert_array_equal(whole[name][12:], values)
    assert whole["array"].tolist() == ["vla1", "vla2"] * 9
    moorings = Plane(*np.array([scenario.moorings[name] for name in whole["array"]]).T)
    places = moorings.place(whole["latitude"], whole["longitude"])
    np.testing.assert_allclose(abs(places), whole["range"], atol=0.01)
    assert abs(np.diff(places[::2])) == pytest.approx(60, rel=0.1)


def test_tables_of_known_ranges():
    scenario = load("savex", SMALL)
    labels = Cruise(scenario, 3, 10, 20)(0, 12)
    del labels["pressure"]
    cruise = pd.DataFrame(labels).assign(test=np.arange(24) >= 12)
    ranges = np.tile(labels["range"][12:], (len(TRIALS), 1))
    ranges[TRIALS.index(("scm-fnn", 1, True, False)), ::2] *= 0.1  # trained on vla2, tried on vla1
    estimates = tables.estimates(cruise, ["vla1", "vla2", "both"], TRIALS, ranges)
    results = tables.range_errors(estimates, ["vla1", "vla2"])
    wrong = results[results["mape"] > 0].squeeze()
    assert wrong[["test", "array", "paper_mape"]].tolist() == ["different array", "vla1", 2.2]
    assert (wrong["mape"], wrong["bias"]) == pytest.approx((90, -90))
    positions = tables.position_errors(estimates, scenario)
    assert positions[positions["failures"] == 1]["paper_error"].tolist() == [160]
    assert positions["error"].max() < 0.1


@pytest.mark.parametrize(
    ("scenario", "options", "cause"),
    [
        ("heraklion", {}, "two array.moorings"),
        ("savex", {"step": 1}, "84,000 samples"),
        ("savex", {"width": 0}, "width"),
        ("savex", {"overrides": {"source.range": {"uniform": [500, 2000]}}}, "no room"),
    ],
)
def test_what_cannot_run_is_refused_at_once(scenario, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        vertical_paper(scenario, tmp_path / "study", **options)
    assert not (tmp_path / "study").exists()


def test_the_command_writes_its_report_and_resumes(tmp_path, monkeypatch, capsys):
    """SVMs stand in for the sixteen networks, which would take a minute to compile."""
    train, trained = learn.train, []

    def quickly(data, out, method, **options):
        trained.append(method)
        kept = {key: v for key, v in options.items() if key in ClassifierOptions.model_fields}
        return train(data, out, method.replace("fnn", "svm"), **kept)

    monkeypatch.setattr(learn, "train", quickly)
    command = ["study", "vertical-paper", "--out", str(tmp_path), "--minutes", "40"]
    command += ["--workers", "1", "--set", "ocean.bottom=100"]
    command += ["--set", "source.range={uniform = [2500, 4000]}"]
    command += ["--set", "signal.frequencies={start = 200, stop = 400, step = 10}"]
    with pytest.raises(SystemExit, match="0"):
        main(command)
    assert "at sea the paper has 5.0%, 14.5% and 13.9%" in capsys.readouterr().out
    results, curves = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("results", "curves"))
    assert len(results) == 40 and results["paper_mape"].count() == 28
    assert results["mape"].notna().all()
    curves = curves[curves["method"] == "scm-fnn"].set_index(["key", "value"])
    assert curves["median_bias"]["bottom_depth"][[-2, 2]].tolist() == pytest.approx([4, -4], abs=1)
    assert curves["mape"]["tilt"][5] > 3 * curves["mape"]["tilt"][0]
    assert (tmp_path / "report.html").read_text().count("<img") == 6

    overrides = SMALL | {"signal.frequencies": {"start": 200, "stop": 400, "step": 10}}
    again = vertical_paper("savex", tmp_path, minutes=40, overrides=overrides)
    assert len(trained) == 22
    np.testing.assert_allclose(again.results["mape"], results["mape"])
