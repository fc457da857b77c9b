from types import SimpleNamespace

import pytest

from seaduct.localize.picking.echoes import repeated

CLICKS = [0.0, 1.03, 2.11, 3.12, 4.19, 5.21]


class Train:
    confirmed, echo = True, False

    def __init__(self, times, level):
        self.pulses = [
            SimpleNamespace(time=time, level=level, complete=False, train=self)
            for time in sorted(times)
        ]


@pytest.mark.parametrize(
    ("times", "is_echo"),
    [
        ([time + 1.47 for time in CLICKS], True),
        ([time + lag for time in CLICKS[:3] for lag in (1.47, 1.73)], True),
        ([1.5 + 0.77 * count for count in range(6)], False),
    ],
    ids=["one path", "two paths in one train", "another whale"],
)
def test_a_train_is_an_echo_if_it_trails_another_by_steady_lags(times, is_echo):
    whale = Train(CLICKS, 2.0)
    assert (repeated(Train(times, 0.0), whale.pulses, 3.0) is not None) == is_echo
