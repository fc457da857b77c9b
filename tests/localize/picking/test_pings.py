import numpy as np
import pytest
from scipy import signal

from seaduct.localize.picking import Settings

from .sea import Sea, click, ping, score


def pinger(snr=20, count=8, wave=None, interval=1.0, sea=None, **options):
    sea = Sea(count * interval, **(sea or {}))
    return sea.source(wave or ping(), sea.in_band(snr), interval=interval, **options)


def assert_exact(sea, **options):
    picks = sea.pick(**options)
    result = score(picks, sea.truth)
    assert (result["found"], len(picks), result["sources"]) == (1, len(sea.truth), 1)
    assert result["rms"] < 5e-5
    assert set(picks.kind) == {"ping"}


@pytest.mark.parametrize(
    "options",
    [
        {"wave": ping(11_050, taper=0.2), "echo": -1.3},
        {"wave": ping(11_700, duration=0.007), "echo": 0.6},
        {"snr": 60},
        {"sea": {"rate": 44_100}},
        {"sea": {"rate": 192_000}, "count": 4},
        {"sea": {"depths": (30.0, 30.0)}, "place": (1500, 30, 300)},
        {"place": (2500, 30, 100)},
        {"count": 1, "first": 0.01},
    ],
    ids=["tapered", "long", "loud", "44k", "192k", "level", "overlapping", "single"],
)
def test_every_ping_is_found_to_a_twentieth_of_a_millisecond(options):
    assert_exact(pinger(**options))


@pytest.mark.parametrize(
    ("scenario", "place", "floor", "interval"),
    [("palaiochora", (1000, 40, 500), 1500, 5.0), ("heraklion", (600, 30, 140), 165, 2.0)],
)
def test_bottom_echoes_are_neither_surface_echoes_nor_sources(scenario, place, floor, interval):
    sea = pinger(25, 4, place=place, interval=interval, bottom=(floor, 0.5))
    assert_exact(sea, scenario=scenario)


@pytest.mark.parametrize("lead", [0.0007, 0.001, 0.0018, -0.001])
def test_an_echo_is_timed_through_another_that_overlaps_it(lead):
    sea = pinger(count=6, echo=-1)
    for row in sea.truth.itertuples():
        time = row.seconds + row.tau_1r1 - lead + sea.rng.normal(0, 5e-5)
        sea.add(0, time, ping(), 0.7 * sea.in_band(20))
    assert_exact(sea)


def test_the_depths_may_be_well_off_without_a_log():
    sea = pinger(sea={"depths": (35.0, 90.0)})
    assert_exact(sea, logged=False)
    assert set(sea.pick(logged=False).depth_1) == {60}


def test_coloured_and_changing_noise():
    sea = pinger(30, interval=1.3)
    seconds = np.arange(len(sea.audio))[:, None] / sea.rate
    rumble = signal.lfilter([0.6], [1, -0.98], sea.rng.normal(size=sea.audio.shape), axis=0)
    squall = 2.5 * (seconds % 6 > 3) * sea.rng.normal(size=sea.audio.shape)
    sea.audio += rumble + squall + 5 * np.sin(2 * np.pi * 9000 * seconds) + 20
    assert_exact(sea)


@pytest.mark.parametrize("gain", [0, 1], ids=["silence", "narrow"])
def test_noise_that_fills_little_of_the_band(gain):
    sea = Sea(6)
    sections = signal.butter(6, [10_000, 12_000], "band", fs=sea.rate, output="sos")
    sea.audio[:] = gain * signal.sosfilt(sections, sea.audio, axis=0)
    assert_exact(sea.source(ping(), 2, interval=1))


def test_errors_and_their_correlation_match_the_scatter():
    sea = pinger(20, 60, ping(taper=0.5), interval=0.7, echo=-1, waves=3e-4)
    picks, truth = sea.pick(), sea.truth
    assert 0.8 < score(picks, truth)["calibration"] < 1.25
    for echo, name in ("tau_1r1", "correlation_1"), ("tau_2r2", "correlation_2"):
        realised = np.corrcoef(picks[echo] - truth[echo], picks.tau_21 - truth.tau_21)[0, 1]
        assert picks[name].mean() == pytest.approx(realised, abs=0.25)
    assert picks.echo_scatter.iloc[-1] == pytest.approx(3e-4, rel=0.35)


def test_a_faint_pinger():
    sea = pinger(6, 40, interval=0.8)
    result = score(sea.pick(), sea.truth)
    assert result["found"] >= 0.95
    assert result["false"] == 0


def test_a_pinger_without_echoes_gives_bearings_only():
    picks = (sea := pinger(echo=0)).pick()
    assert set(picks.status) == {"no surface echo"}
    assert picks.tau_1r1.isna().all()
    np.testing.assert_allclose(picks.tau_21, sea.truth.tau_21, atol=5e-5)


def test_a_pinger_and_a_whale_are_told_apart_or_chosen():
    sea = pinger(count=4, interval=2).source(click(), 8, (800, 120, 300), interval=0.9, first=0.7)
    assert sea.pick().groupby("kind").source.agg(["size", "nunique"]).values.tolist() == [
        [8, 1],
        [4, 1],
    ]
    assert list(sea.pick(settings=Settings("pinger")).kind) == ["ping"] * 4
    assert set(sea.pick(settings=Settings("clicks")).kind) == {"click"}
    assert sea.pick(settings=Settings(threshold=30)).empty


def test_noise_with_a_trains_delays_is_no_ping():
    """This seed's noise fits the first ping's delays at 3.96 s."""
    sea = Sea(50, seed=115)
    offset, echo, loss, *place = sea.rng.uniform(
        [-150, 0.6, 0, 300, 0, 300], [150, 1.2, 0.4, 2500, 180, 1000]
    )
    options = {"echo": -echo, "waves": 2e-4, "bottom": (1500, loss)}
    sea.source(ping(11_200 + offset), sea.in_band(6), place, **options)
    sea.audio = sea.audio[:1_200_000]
    assert len(sea.pick()) == 3
