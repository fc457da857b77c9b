import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.generate.pair import simulate_pair
from seaduct.localize import expected_error, locate
from seaduct.localize.pair import picks, posterior
from seaduct.localize.pair.model import Model
from seaduct.scenarios import load


def straight(r, z, bearing, h1, h2, separation):
    rear = np.abs(r * np.exp(1j * np.radians(bearing)) + separation)
    direct = np.hypot(r, z - h1), np.hypot(rear, z - h2)
    echo = np.hypot(r, z + h1) - direct[0], np.hypot(rear, z + h2) - direct[1]
    return np.array([echo[0], direct[1] - direct[0], echo[1]]) / 1500


@pytest.mark.parametrize("source", [(800, 400, 20), (1500, 600, 85), (120, 700, 140)])
def test_it_matches_brute_force_over_straight_rays(sea, source):
    """Draws of all six unknowns from a box around the source, weighted by prior and likelihood."""
    errors = {"pair.direct_error": 1e-3, "pair.surface_error": 1e-3, "pair.depth_error": 0.5}
    scenario = sea({"ocean.profile": [[0, 1500]], "ocean.surface_warming": 0} | errors)
    near, far = 0.5 * source[0], 2 * source[0]
    scenario = load(scenario, {"source.range": {"log_uniform": [near, far]}})
    delays = straight(*source, 60, 110, 100)

    rng, count = np.random.default_rng(1), 1_500_000
    slant, elevation = np.hypot(*source[:2]), np.arctan2(source[1], source[0])
    slant = rng.uniform(0.2 * slant, 2.3 * slant, count)
    elevation = elevation + rng.uniform(-1, 1, count) * (0.2 if elevation > 1 else 0.08)
    r, z = slant * np.cos(elevation), slant * np.sin(elevation)
    bearing = rng.uniform(*((75, 105) if source[2] == 85 else (0, 180)), count)
    nuisance = rng.normal([[60], [110], [100]], [[0.5], [0.5], [3]], (3, count))
    misfit = (((straight(r, z, bearing, *nuisance) - delays[:, None]) / 1e-3) ** 2).sum(axis=0)
    weight = np.exp(-misfit / 2) * slant / r * ((r > near) & (r < far) & (z > 10) & (z < 1500))

    model = Model(scenario)
    ping = picks.Picks(
        np.zeros(1, "M8[ns]"), model.pings(np.array([[*delays, 60, 110]])), np.array(["ok"], object)
    )
    for level in 0.05, 0.5, 0.95:
        truth = np.quantile([r, z, bearing], level, 1, weights=weight, method="inverted_cdf")
        ranks = posterior.solve(model, ping, None, truth[None]).ranks[0]
        assert ranks == pytest.approx([level] * 3, abs=0.03 if level == 0.5 else 0.015)


DUCT = {
    "ocean.profile": [[0, 1524.5], [60, 1525.5], [80, 1521], [180, 1517.5]],
    "ocean.bottom": 180,
}
DUCT["source.depth"] = {"uniform": [5, 180]}
GEOMETRIES = {
    "at the hydrophones' depth": ({}, (600, 100, 30), (100, 100)),
    "on the channel's axis": ({}, (1500, 450, 30), (450, 450)),
    "straight below": ({"source.range": {"uniform": [0, 3000]}}, (0, 400), (60, 110)),
    "below the rear hydrophone": ({}, (100, 400, 180), (60, 110)),
    "above the hydrophones": ({}, (300, 20, 20), (60, 110)),
    "on the seabed": ({}, (1200, 1500, 25), (60, 110)),
    "dead ahead": ({}, (700, 500, 0), (60, 110)),
    "in a surface duct": (DUCT, (500, 40, 150), (30, 50)),
    "on the seabed under a duct": (DUCT, (850, 180, 10), (50, 100)),
}


@pytest.mark.parametrize(("overrides", "source", "depths"), GEOMETRIES.values(), ids=GEOMETRIES)
def test_edge_geometries(sea, exact, holds, overrides, source, depths):
    scenario = sea(overrides)
    table = exact(scenario, *(*source, 0)[:3], *depths)
    for by, rows in (None, table), ("station", pd.concat([table] * 5)):
        fix = locate(scenario, rows, by=by).iloc[0]
        assert fix["status"] == "ok"
        assert holds(fix, *source)
        miss = np.hypot(fix["range"] - source[0], fix["depth"] - source[1])
        assert miss < 0.25 * np.hypot(*source[:2])


def test_a_known_depth_gives_the_range_even_from_one_echo(sea, exact, holds):
    scenario = sea({"source.depth": 511})
    fix = locate(scenario, exact(scenario, 2000, 511, 88).assign(tau_2r2=np.nan)).iloc[0]
    assert holds(fix, 2000, 511, 88)
    assert fix["range_high"] - fix["range_low"] < 120


def test_direct_arrivals_alone_give_a_bearing(sea, exact):
    scenario = sea(
        {"source.range": {"uniform": [1500, 4000]}, "source.depth": {"uniform": [300, 700]}}
    )
    table = exact(scenario, 2500, 500, [30, 90, 140]).assign(tau_1r1=np.nan, tau_2r2=np.nan)
    fixes = locate(scenario, table)
    assert fixes["range"].isna().all()
    assert set(fixes["status"]) == {"bearing only: no surface echo"}
    assert fixes["bearing"].to_numpy() == pytest.approx([30, 90, 140], abs=2.5)
    table = table.drop(columns=["tau_1r1", "tau_2r2"])
    station = locate(scenario, table.iloc[[1] * 6], by="station").iloc[0]
    assert station["bearing_low"] < 90 < station["bearing_high"]


def test_bearing_allows_for_elevation_and_heading(sea, exact):
    table = exact(sea(), 1500, 1200, 60)
    sharp = locate(sea(), table).iloc[0]
    blurred = locate(sea({"pair.heading_error": 5}), table).iloc[0]
    assert sharp["bearing"] == pytest.approx(60, abs=1)
    assert blurred["bearing_high"] - blurred["bearing_low"] == pytest.approx(
        np.hypot(3.92 * 5, sharp["bearing_high"] - sharp["bearing_low"]), rel=0.05
    )


def test_a_cable_shortens_the_separation(sea, exact):
    cable = sea({"pair.separation": None, "pair.cable": 110})
    table = exact(cable, 1000, 300, 40, 40, 120, separation=np.sqrt(110**2 - 80**2))
    assert locate(cable, table)["bearing"][0] == pytest.approx(40, abs=2)


def test_every_uncertain_part_of_the_profile_widens_the_interval(sea):
    eof = {"shape": [[0, 0], [60, 0], [110, 3], [500, 0]]}
    errors = [
        expected_error(sea(overrides), 300, 1500, 0)["range_error"].item()
        for overrides in ({}, {"ocean.eofs": [eof]})
    ]
    assert errors[1] > 1.1 * errors[0]


def test_planning_errors_grow_with_range_and_toward_broadside():
    errors = expected_error("palaiochora", 511, [500, 1500, 5900], [10, 70])
    assert errors["range_error"][0, 0] < errors["range_error"][1, 0] < errors["range_error"][1, 1]
    assert errors["bearing_error"][1, 0] > errors["bearing_error"][1, 1]
    assert errors["range_error"][2].isnull().all()


def test_a_source_outside_the_scenario_gets_no_fix(sea, exact):
    scenario = sea({"source.range": {"uniform": [2000, 4000]}})
    fix = locate(scenario, exact(scenario, 300, 300, 10)).iloc[0]
    assert fix["status"] == "no source in the scenario fits"
    assert np.isnan(fix["range"])


@pytest.mark.parametrize(
    ("limits", "source", "pings"),
    [
        ({"source.range": {"uniform": [200, 4000]}}, (170, 150, 20), 1),
        ({"source.bearing": {"uniform": [0, 60]}}, (800, 400, 65), 20),
        ({}, (300, 5, 20), 20),
    ],
    ids=["range", "bearing", "depth"],
)
def test_picks_that_point_just_past_a_limit_get_no_fix(sea, exact, limits, source, pings):
    scenario = sea(limits)
    fix = locate(scenario, pd.concat([exact(scenario, *source)] * pings), by="station").iloc[0]
    assert fix["status"] == "no source in the scenario fits"


@pytest.mark.parametrize("source", [(0, 150), (0, 300), (0, 800), (20, 300), (40, 100)])
def test_a_source_under_the_array_is_found_though_ranges_start_at_50_m(sea, exact, holds, source):
    table = exact(sea(), *source, 40)
    ping = locate(sea(), table).iloc[0]
    station = locate(sea(), pd.concat([table] * 20), by="station").iloc[0]
    assert holds(ping, *source)
    assert holds(station, *source)
    assert station["range"] == pytest.approx(source[0], abs=5)
    assert station["depth"] == pytest.approx(source[1], rel=0.05)


def test_a_scenario_that_lies_in_shadow_says_so(sea, exact):
    scenario = sea(
        {"source.range": {"uniform": [5000, 6000]}, "source.depth": {"uniform": [10, 30]}}
    )
    assert locate(scenario, exact(scenario, 500, 30, 10))["status"][0] == "shadow zone"


@given(st.lists(st.floats(-0.2, 0.2), min_size=3, max_size=3), st.floats(0, 200), st.floats(0, 200))
def test_any_picks_give_an_ordered_interval_or_a_status(delays, depth_1, depth_2):
    table = dict(zip(picks.MEASURED, [*delays, depth_1, depth_2], strict=True), time="2015-06-06")
    for method in "posterior", "gauss-markov":
        fix = locate("heraklion", table, method=method).iloc[0]
        assert (fix["status"] == "ok") == (fix["range_low"] <= fix["range"] <= fix["range_high"])


@pytest.mark.parametrize("preset", ["heraklion", "palaiochora"])
def test_intervals_hold_in_the_presets(preset):
    scenario = load(preset, {"pair.pings": 1})
    table = pd.DataFrame(simulate_pair(scenario, 3, 0, 500))
    fixes = locate(scenario, table)
    for name in "range", "depth", "bearing":
        held = table[f"true_{name}"].between(fixes[f"{name}_low"], fixes[f"{name}_high"])
        assert 0.93 <= held.mean() <= 0.985


@pytest.mark.parametrize(
    "place",
    [
        {"source.depth": 1500, "source.range": {"uniform": [200, 3000]}},
        {"source.depth": 700, "source.range": 100, "source.bearing": 180},
        {"source.bearing": 0},
    ],
    ids=["on the seabed", "under the rear hydrophone", "dead ahead"],
)
def test_intervals_hold_a_source_on_a_limit(sea, place):
    table = pd.DataFrame(simulate_pair(sea(place), 8, 0, 600))
    fixes = locate(sea(), table)
    for name in "range", "depth", "bearing":
        held = table[f"true_{name}"].between(fixes[f"{name}_low"], fixes[f"{name}_high"])
        assert held.mean() >= 0.91


def test_reference_pings(shared):
    folder = shared / "reference" / "pair"
    truth, fixes = (
        pd.read_csv(folder / "pings.csv"),
        locate(folder / "scenario.toml", folder / "pings.csv"),
    )
    r = truth["true_range"]
    held = r.between(fixes["range_low"], fixes["range_high"])
    assert 0.93 <= held.mean() <= 0.98
    assert held.groupby([r // 1000, (truth["true_bearing"] - 90).abs() < 20]).mean().min() >= 0.9
    assert truth["true_depth"].between(fixes["depth_low"], fixes["depth_high"]).mean() >= 0.92
    assert (fixes["range"] / r - 1).abs().median() <= 0.19
    assert ((fixes["range_high"] - fixes["range_low"]) / r).median() <= 1.35
