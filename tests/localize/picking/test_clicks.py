import pytest

from .sea import Sea, click, score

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
