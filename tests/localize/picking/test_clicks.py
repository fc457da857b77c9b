import numpy as np
import pytest

from .sea import Sea, burst, click, score

WHALES = [
    ((1000, 40, 500), 0.9, 0.004),
    ((1500, 120, 800), 0.7, 0.0055),
    ((700, 75, 600), 1.1, 0.003),
]


def whales(count=1, size=5.6, seconds=10, wave=None, sea=None, **options):
    sea = Sea(seconds, **(sea or {}))
    for at, (place, interval, gap) in enumerate(WHALES[:count]):
        usual = {"place": place, "interval": interval, "first": 0.3 + 0.02 * at}
        sea.source(
            wave or click(gap=gap), size, velocity=(1, 0.5, 0), uneven=0.05, **usual | options
        )
    return sea


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"count": 2, "size": 300},
        {"count": 3},
        {"size": 20, "echo": -0.25},
        {"echo": -2},
        {"size": 10, "echo": 0.7},
        {"size": 10, "smear": 5e-4},
        {"size": 8, "wave": click(11_000, 4e-4, ringing=True)},
        {"size": 15, "sea": {"depths": (60.0, 60.0)}},
        {"sea": {"rate": 48_000}},
        {"count": 2, "size": 20, "bottom": (1500, 0.4)},
        {"size": 20, "place": (1500, 30, 1400), "bottom": (1500, 0.6)},
        {"size": 10, "seconds": 2},
    ],
    ids=[
        "one",
        "loud",
        "three",
        "faint-echo",
        "loud-echo",
        "upright",
        "smeared",
        "ringing",
        "level",
        "48k",
        "deep",
        "low",
        "two",
    ],
)
def test_each_click_goes_to_its_whale_with_its_own_surface_echo(options):
    sea = whales(**options)
    picks = sea.pick()
    result = score(picks, sea.truth)
    assert (result["found"], result["labelled"], len(picks)) == (1, 1, len(sea.truth))
    assert result["rms"] < 5e-5
    assert result["calibration"] < 1.6
    assert set(picks.kind) == {"click"}
    assert picks.groupby("station").source.nunique().max() == 1


@pytest.mark.parametrize("width", [2e-4, 5e-4])
def test_errors_hold_when_each_arrival_has_its_own_waveform(width):
    sea = whales(size=12, wave=burst(np.random.default_rng(1), width), interval=0.4)
    result = score(sea.pick(), sea.truth)
    assert result["found"] == 1
    assert result["rms"] < 0.4 * width
    assert 0.4 < result["calibration"] < 1.3


def test_a_faint_first_pulse_makes_no_source_of_a_bottom_echo():
    wave = click(9000, 2e-4, pulses=(0.4, 1, 0.5, 0.2), ringing=True)
    sea = whales(size=11, wave=wave, place=(500, 95, 300))
    for row in sea.truth.itertuples():
        sea.add(0, row.seconds + 1.4, wave, 4.4)
        sea.add(1, row.seconds + 1.37, wave, 4.4)
    assert list(sea.pick().source) == [1] * len(sea.truth)


def test_knocks_on_a_beat_are_no_source():
    sea = whales(size=20, seconds=12, echo=0, wave=click(6000, 1e-3, pulses=(1,), ringing=True))
    assert sea.pick().empty


def test_later_pulses_are_no_surface_echo():
    sea = whales(size=20, seconds=12, echo=0)
    picks = sea.pick()
    assert list(picks.status) == ["no surface echo"] * len(sea.truth)


def test_a_whale_keeps_its_number_through_a_silence():
    sea = whales(2, seconds=30)
    sea.audio[500_000:2_500_000] = Sea(20, seed=1).audio
    assert set(sea.pick().source) == {1, 2}


def test_doubtful_rows_say_why():
    picks = whales(size=20, bottom=(1500, 0.4)).pick(doubtful=True)
    echoes = picks[picks.status == "bottom echo"]
    assert len(echoes) >= 6
    assert set(echoes.source) == {0}


def test_knocks_give_nothing_and_hide_nothing():
    assert Sea(60).knocks(3).pick().empty
    sea = whales(size=8).knocks(2)
    result = score(sea.pick(), sea.truth)
    assert (result["found"], result["false"]) == (1, 0)


@pytest.mark.parametrize("place", [(1000, 40, 500), (600, 130, 700)])
def test_the_next_click_of_a_creak_is_not_taken_for_an_echo(place):
    sea = Sea(7, seed=5).source(click(), 12, place, interval=0.25, uneven=0.03, creak=2)
    picks = sea.pick()
    result = score(picks, sea.truth)
    assert (result["mispaired"], result["false"], result["sources"]) == (0, 0, 1)
    assert len(picks) >= (sea.truth.seconds.diff() > 0.08).sum()
