import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.localize.picking import Picker, Settings, pick_table
from seaduct.scenarios import load

from .sea import DELAYS, START, Sea, click, ping, score

SCENARIO = load("palaiochora")
SECOND = np.timedelta64(1, "s")


@pytest.fixture(scope="module")
def sea():
    both = Sea(4).source(click(), 8, interval=0.8, first=0.14)
    return both.source(ping(), 2, (800, 120, 300), interval=1.43, first=0.57)


@settings(max_examples=6)
@given(block=st.integers(500, 400_000))
def test_picks_do_not_depend_on_the_blocks(sea, block):
    pd.testing.assert_frame_equal(sea.pick(block=block, doubtful=True), sea.pick(doubtful=True))


def test_a_pick_comes_within_half_a_second(sea):
    picker, first = Picker(SCENARIO, sea.rate), {}
    for at in range(0, len(sea.audio), 1000):
        for pick in picker.feed(START + np.timedelta64(10 * at, "us"), sea.audio[at : at + 1000]):
            first.setdefault(pick.id, (at + 1000) / sea.rate - (pick.time - START) / SECOND)
    assert len(first) >= len(sea.truth) - 1
    assert max(first.values()) < 0.5


def test_a_new_whale_is_accepted_from_its_first_click_and_withdrawn_if_that_is_all():
    sea = Sea(1).source(click(), 8, first=0.2)
    picker = Picker(SCENARIO, sea.rate)
    picks = picker.feed(START, sea.audio)
    assert [pick.status for pick in picks] == ["ok"]
    picks += picker.feed(START + SECOND, Sea(7, seed=1).audio)
    assert [pick.status for pick in picks] == ["ok", "unconfirmed"]


@pytest.mark.parametrize("gap", [7, -100])
def test_a_jump_in_time_starts_afresh(sea, gap):
    picker = Picker(SCENARIO, sea.rate)
    picks = picker.feed(START, sea.audio) + picker.feed(START + (4 + gap) * SECOND, sea.audio)
    table = pd.DataFrame(pick_table(picks + picker.flush()))
    again = sea.truth.assign(seconds=sea.truth.seconds + 4 + gap)
    result = score(table, pd.concat([sea.truth, again]))
    assert (result["found"], result["false"], result["sources"]) == (1, 0, 2)


def test_damaged_samples_cost_nothing_else(sea):
    picker, audio = Picker(SCENARIO, sea.rate), sea.audio.copy()
    audio[[5, 120_000, 300_000], [0, 1, 0]] = np.nan, np.inf, 1e30
    table = pd.DataFrame(pick_table(picker.feed(START, audio) + picker.flush()))
    np.testing.assert_allclose(table[DELAYS], sea.truth[DELAYS], atol=1e-4)


def test_memory_is_flat(sea):
    picker, used = Picker(SCENARIO, sea.rate), []
    tracemalloc.start()
    for turn in range(18):
        picker.feed(START + 4 * turn * SECOND, sea.audio)
        gc.collect()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[9] < 50_000


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Picker(SCENARIO, 22_050), "too low for a pinger at 11200 Hz"),
        (lambda: Picker(SCENARIO, 4000), "sample rate must be from"),
        (lambda: Picker(load("savex"), 100_000), r"\[pair\]"),
        (lambda: Picker(SCENARIO, 100_000).feed(START, np.zeros((9, 1))), "the audio has 1"),
        (lambda: Settings("whale"), "kind must be one of"),
        (lambda: Settings(band=(9, 2)), "band must be"),
        (lambda: Settings(channels=(1, 1)), "two different"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
