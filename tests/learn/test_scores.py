import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.app.figures.truth import plot_against_truth
from seaduct.learn.scores import bias, describe, mape, score

ESTIMATES = pd.DataFrame(
    {
        "array": ["a", "b", "a", "$b$"],
        "range": [1100, 1900, np.nan, 5000],
        "range_low": [1050, 1800, np.nan, 4900],
        "range_high": [1150, 2200, np.nan, 5100],
        "tilt": [1.0, -1.0, np.nan, 3.0],
    }
)
TRUTH = xr.Dataset({"range": ("sample", [1000, 2000, 3000, np.nan]), "tilt": 0.0})


def test_scores_worked_by_hand():
    scores = score(ESTIMATES, TRUTH)
    assert scores.loc["range"].to_dict() == pytest.approx(
        {"count": 3, "answered": 2, "mape": 7.5, "median": 7.5, "bias": 2.5, "rms": 100}
        | {"coverage": 0.5, "width": 15}
    )
    assert scores.loc["tilt", "rms"] == pytest.approx((11 / 3) ** 0.5)
    assert "MAPE 7.50%" in describe(scores) and "2 of 3 answered" in describe(scores)


@given(st.floats(-0.9, 3), st.lists(st.floats(1, 1e5), min_size=1))
def test_a_common_factor_is_the_bias(error, truth):
    estimate = np.multiply(truth, 1 + error)
    assert bias(estimate, truth) == pytest.approx(100 * error, abs=1e-9)
    assert mape(estimate, truth) == pytest.approx(100 * abs(error), abs=1e-9)


def test_a_depth_that_the_method_never_gives_is_not_scored():
    scores = score(ESTIMATES.assign(source_depth=np.nan), TRUTH.assign(source_depth=5.0))
    assert scores.index.tolist() == ["range", "tilt"]


def test_no_labels_give_no_scores():
    assert describe(score(ESTIMATES, xr.Dataset())) == ""
    with pytest.raises(InputError, match="no labels"):
        plot_against_truth(ESTIMATES, xr.Dataset())


def test_labels_of_another_length_are_refused():
    with pytest.raises(InputError, match="4 estimates, and 2 labels"):
        score(ESTIMATES, pd.DataFrame({"range": [1, 2]}))


@pytest.mark.parametrize(
    ("factor", "title"), [(1, "MAPE 7.50%, 50% held"), (np.nan, "No estimates")]
)
def test_the_figure_states_the_score(tmp_path, factor, title):
    estimates = ESTIMATES.assign(range=ESTIMATES["range"] * factor)
    figure = plot_against_truth(estimates, TRUTH, tmp_path / "truth.png")
    assert figure.axes[0].get_title(loc="left") == title
    assert (tmp_path / "truth.png").stat().st_size > 5000
