import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.generate.pair import simulate_pair
from seaduct.scenarios import load

STRAIGHT = {"ocean.profile": [[0, 1500]], "ocean.surface_warming": 0, "pair.heading_error": 0}


def simulate(count, overrides=None, preset="palaiochora", start=0):
    return pd.DataFrame(simulate_pair(load(preset, overrides), 7, start, count))


def test_true_delays_match_the_image_source():
    t = simulate(200, STRAIGHT | {"source.speed": 2})
    rear = np.abs(t.true_range * np.exp(1j * np.radians(t.true_bearing)) + t.true_separation)
    direct = (
        np.hypot(t.true_range, t.true_depth - t.true_depth_1),
        np.hypot(rear, t.true_depth - t.true_depth_2),
    )
    echo = np.hypot(rear, t.true_depth + t.true_depth_2)
    assert np.abs(t.true_tau_21 - (direct[1] - direct[0]) / 1500).max() < 1e-8
    assert np.abs(t.true_tau_2r2 - (echo - direct[1]) / 1500).max() < 1e-8
    assert np.hypot(t.true_separation, t.true_depth_2 - t.true_depth_1).to_numpy() == pytest.approx(
        t.cable
    )


def test_a_station_shares_its_bias_and_not_its_noise():
    t = simulate(3000, {"pair.pings": 6})
    error = (t.depth_1 - t.true_depth_1).groupby(t.station)
    assert error.mean().std() == pytest.approx(0.19, rel=0.1)
    assert np.sqrt(error.var().mean()) == pytest.approx(0.06, rel=0.05)
    assert (t.groupby("station").surface_warming.nunique() == 1).all()
    assert t.time.is_monotonic_increasing


def test_waves_delay_an_echo_by_the_sine_of_its_grazing_angle():
    still = {"pair.surface_error": 0, "pair.drift": 0, "pair.sink": [0, 0], "pair.turn": 0}
    t = simulate(
        2000, STRAIGHT | still | {"source.range": 1000, "source.depth": 500, "pair.pings": 500}
    )
    sine = 560 / np.hypot(1000, 560)
    assert (t.tau_1r1 - t.true_tau_1r1).std() == pytest.approx(2 * 0.3 * sine / 1500, rel=0.05)
    assert (t.tau_21 - t.true_tau_21).std() == pytest.approx(1e-4, rel=0.05)


def test_a_ping_depends_only_on_its_index():
    pd.testing.assert_frame_equal(
        simulate(30, start=27), simulate(80)[27:57].reset_index(drop=True)
    )


def test_heraklion_has_relief_and_only_picks_that_can_be_had():
    scenario = load("heraklion")
    depths = np.concatenate([draw.ocean.bottom.depth for draw in scenario.draws(200)])
    assert 140 <= depths.min() < 148
    assert 172 < depths.max() <= 180
    t = simulate(400, preset="heraklion")
    assert t.true_tau_1r1.min() >= 0.007
    assert t.notna().all(axis=None)


def test_a_scenario_that_gives_no_picks_says_why():
    with pytest.raises(InputError, match="shadow zone"):
        simulate(1, {"source.range": 5900, "source.depth": 15, "pair.pings": 1})
