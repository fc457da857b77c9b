import numpy as np
import pytest

from seaduct.scenarios import load
from seaduct.scenarios.plane import Plane, azimuth_of, toward
from seaduct.scenarios.towing import ADRIFT_DOUBT, TOWED_DOUBT, Tow

PLANE = Plane(35.0, 179.999)


def fixes(boat, depth_1=60.0, depth_2=110.0):
    time = np.datetime64("2015-06-07", "ns") + np.arange(len(boat)) * np.timedelta64(1, "s")
    return time, *PLANE.degrees(boat), *(np.full(len(boat), d) for d in (depth_1, depth_2))


def test_the_plane_keeps_distance_and_azimuth():
    north = Plane(0, 0).place(1, 0)
    assert north == pytest.approx(110_574.39j, abs=0.01)
    places = 5000 * toward([0, 45, 200])
    assert PLANE.place(*PLANE.degrees(places)) == pytest.approx(places, abs=1e-6)
    assert azimuth_of(places[1:]) == pytest.approx([45, 200])


def test_a_straight_tow_trails_astern_by_the_cables_reach():
    boat = 1.5 * np.arange(900) * toward(70)
    pose = Tow.of(load("palaiochora")).follow(*fixes(boat))
    assert PLANE.place(pose.latitude, pose.longitude) == pytest.approx(
        boat - 80 * toward(70), abs=0.05
    )
    assert PLANE.place(*pose.rear) == pytest.approx(boat - 177.98 * toward(70), abs=0.05)
    assert pose.heading == pytest.approx(70, abs=0.01)
    assert pose.doubt[0] == TOWED_DOUBT and pose.doubt[-1] < 0.01
    assert PLANE.place(*pose.at(500, 90))[0] == pytest.approx(
        -80 * toward(70) + 500 * toward(160), abs=0.1
    )


def test_a_right_angle_draws_a_tractrix():
    run = np.arange(0.0, 400, 5)
    pose = Tow(100, 110, heading=0).follow(*fixes(run + 0j))
    tractrix = run - 80 * np.tanh(run / 80) - 80j / np.cosh(run / 80)
    assert PLANE.place(pose.latitude, pose.longitude) == pytest.approx(tractrix, abs=0.3)


def test_on_a_circle_each_hydrophone_cuts_inside_the_one_ahead():
    boat = 300 * np.exp(1j * np.arange(2000) / 300)
    pose = Tow(100, 100, level=True).follow(*fixes(boat))
    front, rear = PLANE.place(pose.latitude, pose.longitude), PLANE.place(*pose.rear)
    assert abs(front[-1]) == pytest.approx(np.sqrt(300**2 - 80**2), abs=0.3)
    assert abs(rear[-1]) == pytest.approx(np.sqrt(300**2 - 80**2 - 100**2), abs=0.3)


def test_a_slack_cable_pushes_nothing():
    boat = np.r_[np.arange(50), np.arange(50, 0, -1)] * 1j
    pose = Tow(100, 110).follow(*fixes(boat))
    assert PLANE.place(pose.latitude, pose.longitude)[50:] == pytest.approx(-30j, abs=0.01)


def test_fix_by_fix_is_the_same_as_all_at_once():
    rng = np.random.default_rng(0)
    log = fixes(np.cumsum(toward(np.cumsum(rng.normal(0, 3, 200)))))
    log[3][90] = np.nan
    whole, tow = np.array(Tow(100, 110).follow(*log)), Tow(100, 110)
    parts = np.hstack([tow.follow(*fix) for fix in zip(*log, strict=True)])
    assert np.isnan(parts[:, :20]).all() and np.isfinite(whole[:, :20]).all()
    assert np.isnan(whole[:, 90]).all()
    np.testing.assert_allclose(parts[:, 25:], whole[:, 25:])


def test_the_array_starts_again_after_a_gap():
    boat = np.r_[np.arange(100) * 1j, np.nan, 5000 + 0.3 * np.arange(100)]
    pose = Tow(100, 110).follow(*fixes(boat))
    assert np.isnan(pose.heading[100])
    assert pose.heading[101:] == pytest.approx(90, abs=0.1)
    assert pose.doubt[101] == ADRIFT_DOUBT
