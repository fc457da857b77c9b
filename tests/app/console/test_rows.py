import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seaduct.app.console.rows import Rows


@given(st.lists(st.lists(st.integers(0, 50), max_size=5), max_size=10), st.integers(0, 50))
def test_rows_stay_in_order_however_they_come(batches, gone):
    rows = Rows("twice")
    for batch in batches:
        rows.add({"time": batch, "twice": 2 * np.array(batch)})
    rows.remove("twice", [2 * gone])
    kept = sorted(time for batch in batches for time in batch if time != gone and 10 < time <= 40)
    assert rows.between(10, 40)["twice"].tolist() == [2 * time for time in kept]


def test_the_oldest_rows_go_past_the_limit():
    rows = Rows(limit=100)
    for time in range(1000):
        rows.add({"time": time})
    assert 75 <= len(rows) <= 100
    assert rows.between()["time"].tolist() == list(range(1000 - len(rows), 1000))


def test_a_share_keeps_both_of_two_sources_that_take_turns():
    rows = Rows("source")
    rows.add({"time": np.arange(10_000), "source": np.arange(10_000) % 2})
    share = rows.between(most=500)
    assert 250 <= share["time"].size <= 501 and share["time"][-1] == 9999
    assert 0.4 < share["source"].mean() < 0.6
