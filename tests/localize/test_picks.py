import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.localize import locate

DELAYS = ["tau_1r1", "tau_21", "tau_2r2"]


@pytest.fixture
def table(sea, exact):
    return exact(sea(), 800, 500, 30 + np.arange(10))


@pytest.mark.parametrize("method", ["posterior", "gauss-markov"])
def test_bad_rows_keep_their_place_and_say_why(sea, table, method):
    faults = {
        "impossible delay": [("tau_1r1", 0.1), ("tau_2r2", -0.01), ("tau_21", 0.09)],
        "impossible delay: in milliseconds?": [("tau_21", 43.0)],
        "missing tau_21": [("tau_21", np.nan)],
        "missing hydrophone depth": [("depth_2", np.nan)],
        "impossible hydrophone depth": [("depth_1", -60), ("depth_2", np.inf)],
    }
    wanted = ["ok"]
    for status, changes in faults.items():
        for name, value in changes:
            table.loc[len(wanted), name] = value
            wanted.append(status)
    fixes = locate(sea(), table, method=method)
    assert list(fixes["status"]) == [*wanted, "ok"]
    assert fixes["time"].equals(table["time"].dt.as_unit("ns"))
    assert fixes.iloc[1:9, 1:10].isna().all(axis=None)
    station = locate(sea(), table[1:4], method=method, by="station")
    assert list(station["status"]) == ["impossible delay"]


def test_a_file_in_milliseconds_is_refused_unless_its_header_says_so(sea, table, tmp_path):
    typed, path = table.assign(**(table[DELAYS] * 1000)), tmp_path / "picks.csv"
    typed.to_csv(path, index=False)
    with pytest.raises(InputError, match="look like milliseconds"):
        locate(sea(), path)
    typed.rename(columns={name: f"{name.upper()} (ms)" for name in DELAYS}).to_csv(path, sep=";")
    pd.testing.assert_frame_equal(locate(sea(), path), locate(sea(), table))


def test_a_picks_own_errors_replace_the_scenarios(sea, table):
    own = locate(sea(), table.assign(tau_1r1_error=6e-4, tau_2r2_error=6e-4, tau_21_error=np.nan))
    pd.testing.assert_frame_equal(own, locate(sea({"pair.surface_error": 6e-4}), table))


def test_mistakes_are_named(sea, table, tmp_path):
    path = tmp_path / "picks.csv"
    table.to_csv(path, index=False)
    for message, call in {
        "no column depth_2": lambda: locate(sea(), table.drop(columns="depth_2")),
        "no column dive": lambda: locate(sea(), path, by="dive"),
        "did you mean gauss-markov": lambda: locate(sea(), table, method="gauss_markov"),
        r"needs a scenario with a \[pair\]": lambda: locate("savex", table),
        "also an input": lambda: locate(sea(), path, path),
    }.items():
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("method", ["posterior", "gauss-markov"])
@pytest.mark.parametrize("by", [None, "station"])
def test_no_picks_give_no_fixes(sea, table, method, by):
    assert locate(sea(), table[:0], method=method, by=by).empty


@pytest.mark.parametrize("by", [None, "station"])
def test_blocks_give_the_same_fixes(sea, table, by, monkeypatch):
    table["station"] = np.arange(10) % 3
    whole = locate(sea(), table, by=by)
    monkeypatch.setattr("seaduct.localize.pair.locate._BLOCK", 4)
    pd.testing.assert_frame_equal(locate(sea(), table, by=by, workers=1), whole)


@pytest.mark.parametrize("method", ["posterior", "gauss-markov"])
def test_zeros_for_unheard_echoes_give_no_fix(sea, table, method):
    fixes = locate(sea(), table.assign(tau_1r1=0.0, tau_2r2=0.0), method=method)
    assert set(fixes["status"]) == {"impossible delay"}


def test_a_bad_cell_or_a_picks_own_status_costs_only_its_row(sea, exact, tmp_path):
    picks = exact(sea(), 1000, 500, np.full(7, 30)).assign(tau_21_error=1e-4).astype(str)
    picks["status"] = ["ok", "", "OK", "ok", "Rejected", "corrected", "ok"]
    picks.loc[0, "tau_21"], picks.loc[3, "tau_21_error"] = "#DIV/0!", "#REF!"
    picks.loc[6, "time"] = "#VALUE!"
    picks.to_csv(tmp_path / "picks.csv", index=False)
    bad = "unreadable cell"
    for source in picks, tmp_path / "picks.csv":
        fixes = locate(sea(), source)
        assert list(fixes["status"]) == [bad, "ok", "ok", bad, "left out: Rejected", "ok", bad]
        assert list(fixes["range"].notna()) == list(fixes["status"] == "ok")


def test_correlated_errors_give_the_linear_variance(sea, exact):
    """Close by, the posterior is normal, and its covariance is J⁻¹ C J⁻ᵀ."""
    scenario = sea({"pair.depth_error": 0, "ocean.surface_warming": 0, "pair.separation": 100})
    steps = np.array([150, 300, 50]) + 0.01 * np.eye(4, 3, -1)
    picks = exact(scenario, *steps.T)
    delays = picks[["tau_1r1", "tau_21", "tau_2r2"]].to_numpy()
    by_delay = np.linalg.inv((delays[1:] - delays[0]).T / 0.01)[1]
    errors = np.array([4e-5, 2e-4, 4e-5])
    own = dict(zip(["tau_1r1_error", "tau_21_error", "tau_2r2_error"], errors, strict=True))
    for first, second, scatter in (0.6, -0.7, 0), (-0.6, 0.7, 0), (0, 0, 1e-4):
        covariance = np.outer(errors, errors) * [[1, first, 0], [first, 1, second], [0, second, 1]]
        covariance += np.diag([scatter**2, 0, scatter**2])
        more = {"correlation_1": first, "correlation_2": second, "echo_scatter": scatter}
        fix = locate(scenario, picks[:1].assign(**own, **more)).iloc[0]
        stated = (fix["depth_high"] - fix["depth_low"]) / 3.92
        assert stated == pytest.approx(np.sqrt(by_delay @ covariance @ by_delay), rel=0.07)
