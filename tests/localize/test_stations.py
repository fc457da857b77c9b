import numpy as np
import pandas as pd
import pytest

from seaduct.generate.pair import simulate_pair
from seaduct.localize import locate
from seaduct.localize.pair import series
from seaduct.scenarios import load

SHARED = {"pair.depth_bias": 0.2, "pair.depth_error": 0.05}
DELAYS = ["tau_1r1", "tau_21", "tau_2r2"]
STEP = np.arange(21)


def noisy(table, scale=1.0):
    noise = np.random.default_rng(5).normal(size=(len(table), 3)) * [2e-4, 1e-4, 2e-4]
    return table.assign(**(table[DELAYS] + scale * noise))


@pytest.fixture
def station(sea, exact):
    """A source at 1 km while the hydrophones sink and the array turns through 30°."""
    return exact(sea(), 1000, 500, 20 + STEP, 57 + 0.3 * STEP, 105 + 0.5 * STEP)


def width(fix):
    return fix["range_high"] - fix["range_low"]


def test_one_row_a_group_in_order_of_first_appearance_at_its_middle_time(sea, station, holds):
    table = pd.concat([station.assign(station="Z")[::-1], station[:5].assign(station="007")])
    fixes = locate(sea(SHARED), table.iloc[np.r_[0, 21:26, 1:21]], by="station")
    assert list(fixes["station"]) == ["Z", "007"]
    assert list(fixes["time"]) == [station["time"][10], station["time"][2]]
    assert list(fixes["pings"]) == [21, 5]
    assert holds(fixes.iloc[0], 1000, 500, 30)
    assert fixes["bearing"][0] == pytest.approx(30, abs=0.7)


def test_shared_errors_do_not_average_away(sea, exact):
    table = exact(sea(), 1000, 500, 20).iloc[[0] * 400]
    independent, biased = (
        width(locate(sea(errors), table, by="station").iloc[0])
        for errors in ({"pair.depth_error": 0.2, "ocean.surface_warming": 0}, SHARED)
    )
    single = width(locate(sea(), table[:1]).iloc[0])
    assert independent == pytest.approx(single / 20, rel=0.2)
    assert biased > 0.4 * single


def test_bad_picks_are_rejected(sea, station):
    clean = noisy(station)
    spoilt = clean.copy()
    spoilt.loc[3:6, "tau_2r2"] += 0.02  # a run of wrong echoes
    spoilt.loc[10, "tau_21"] -= 0.003  # the very ping at the middle time
    spoilt.loc[13, "depth_1"] += 4
    spoilt.loc[15, "tau_1r1"] = 3.0
    spoilt.loc[20, "tau_1r1"] += 0.002
    fix = locate(sea(SHARED), spoilt, by="station").iloc[0]
    rest = locate(
        sea(SHARED),
        clean.assign(tau_21=clean["tau_21"].where(spoilt.eq(clean).all(axis=1))),
        by="station",
    ).iloc[0]
    assert fix["pings_used"] == rest["pings_used"] == 13
    assert fix["range"] == pytest.approx(rest["range"], rel=0.003)
    assert fix["bearing"] == pytest.approx(rest["bearing"], abs=0.3)


def test_understated_errors_widen_the_interval(sea, station, holds):
    fix = locate(sea(SHARED), noisy(station, 4), by="station").iloc[0]
    assert fix["error_scale"] == pytest.approx(4, rel=0.3)
    assert holds(fix, 1000, 500)


def test_pings_from_all_over_get_no_fix(sea, exact):
    rng = np.random.default_rng(0)
    table = exact(sea(), rng.uniform(300, 2000, 12), rng.uniform(300, 900, 12), 40)
    assert locate(sea(SHARED), table, by="station")["status"][0] == "pings disagree"


def test_a_diving_source_is_placed_at_the_middle_time(sea, exact, holds):
    table = noisy(exact(sea(), 400 + 4 * STEP, 250 + 6 * STEP, 10))
    fix = locate(sea(SHARED | {"source.speed": 1.5}), table, by="station").iloc[0]
    assert (fix["pings_used"], fix["error_scale"]) == (21, 1)
    assert holds(fix, 440, 310, 10)
    assert width(fix) < 80


def test_errors_are_estimated_from_the_detrended_picks(sea, exact):
    seconds = np.arange(400.0)
    values = 0.03 * np.sin(seconds / 150) + np.random.default_rng(2).normal(0, 5e-4, 400)
    values[100] += 0.02
    assert series.scatter(seconds, values, 1e-4) == pytest.approx(5e-4, rel=0.1)

    table = noisy(exact(sea(), 600, 500, 20 + 0.1 * np.arange(80)), 3)
    tripled = {"pair.direct_error": 3e-4, "pair.surface_error": 6e-4}
    estimated = width(locate(sea(), table, estimate_errors=True))
    assert estimated.mean() == pytest.approx(width(locate(sea(tripled), table)).mean(), rel=0.15)


def test_velocity_wanders_as_stated():
    """With the correlation exp(−|t| / τ), it changes by 2 (1 − exp(−t / τ)) in mean square."""
    seconds = np.arange(-600.0, 601)
    velocity = np.diff(series.motion_modes(seconds), axis=0)
    assert velocity[:, 0] == pytest.approx(1)
    change = ((velocity[750] - velocity[450]) ** 2).sum()
    assert change == pytest.approx(2 * (1 - np.exp(-300 / series.STEADY_TIME)), rel=0.15)


def test_station_intervals_hold_for_a_drifting_boat_and_a_whale():
    scenario = load("palaiochora", {"source.speed": 1.5, "pair.pings": 9})
    table = pd.DataFrame(simulate_pair(scenario, 1, 0, 9 * 150))
    fixes, truth = locate(scenario, table, by="station"), table[4::9].reset_index()
    for name in "range", "depth", "bearing":
        assert (
            truth[f"true_{name}"].between(fixes[f"{name}_low"], fixes[f"{name}_high"]).mean() > 0.9
        )


def test_reference_stations(shared):
    folder = shared / "reference" / "pair"
    r = (
        pd.read_csv(folder / "stations.csv")
        .groupby("station", as_index=False)
        .first()["true_range"]
    )
    fixes = locate(
        folder / "scenario.toml", folder / "stations.csv", by="station", overrides=SHARED
    )
    assert r.between(fixes["range_low"], fixes["range_high"]).mean() >= 0.91
    assert (fixes["range"] / r - 1).abs().median() <= 0.09
    assert (width(fixes) / r).median() <= 0.6


def test_clicks_may_come_from_a_whale_and_a_boat_under_way(sea, exact, holds):
    table = noisy(exact(sea(), 900 - 10 * STEP, 400 + 5 * STEP, 10)).assign(kind="click")
    fix = locate(sea(SHARED), table, by="station").iloc[0]
    assert (fix["pings_used"], fix["error_scale"]) == (21, 1)
    assert holds(fix, 800, 450, 10)


def test_depths_that_stand_in_for_a_log_keep_their_doubt(sea, exact, holds):
    guessed = sea({"pair.depths": [{"normal": [60, 5]}, {"normal": [110, 5]}]})
    table = exact(sea(), 1000, 500, 30, 65, 112)
    assert holds(locate(guessed, table.assign(depth_1=60, depth_2=110)).iloc[0], 1000, 500)
    assert width(locate(guessed, table).iloc[0]) == width(locate(sea(), table).iloc[0])


def test_a_huge_station_is_fitted_on_a_share_of_its_pings(sea, exact, holds):
    table = exact(sea(), 1000, 500, 30).iloc[np.zeros(20_000, int)]
    table = table.assign(time=table["time"] + np.arange(20_000) * np.timedelta64(1, "s"))
    fix = locate(sea(SHARED | {"pair.drift": 0.3}), table, by="station").iloc[0]
    assert (fix["pings"], fix["pings_used"]) == (20_000, 2000)
    assert holds(fix, 1000, 500, 30)
