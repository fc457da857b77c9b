"""Set stated errors beside actual ones, for any method whose estimates have intervals."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.generate import Block
from seaduct.generate.results import CONFIDENCE, Z_95

if TYPE_CHECKING:
    import pandas as pd

HOLDS, TOO_NARROW, TOO_WIDE, TOO_FEW = "holds", "too narrow", "too wide", "too few"
UNSTATED = "no intervals"
LEAST_OVERALL, LEAST_IN_BAND, MOST = 0.93, 0.90, 0.985
_LEAST_COUNT = 20
_CERTAINTY = 0.99  # that a failed verdict is not chance
_BANDS = 6
_ANGLES = "bearing", "tilt"
_COLUMNS = (
    *("method", "fit", "quantity", "by", "from", "to", "count", "located"),
    *("coverage", "coverage_low", "coverage_high", "stated_error", "actual_error"),
    *("median_relative_error", "median_relative_interval", "verdict", "median_error"),
)


def bands(values: Floats) -> Floats:
    """Round edges of bands that hold about equal shares of `values`."""
    edges = np.quantile(values, np.linspace(0, 1, _BANDS + 1))
    step = 10 ** np.floor(np.log10(np.maximum(edges, 10)) - 1)
    edges[1:-1] = (edges[1:-1] / step[1:-1]).round() * step[1:-1]
    edges[0], edges[-1] = (
        np.floor(edges[0] / step[0]) * step[0],
        (edges[-1] // step[-1] + 1) * step[-1],
    )
    return np.unique(edges)


def _bounds(held: int, count: int, certainty: float) -> tuple[float, float]:
    """Wilson's interval for a share."""
    from scipy.stats import binomtest

    low, high = binomtest(held, count).proportion_ci(certainty, "wilson")
    return float(low), float(high)


def score(fixes: "pd.DataFrame", quantity: str, least: float) -> dict[str, Any]:
    """How the intervals of `quantity` fare against `true_<quantity>`.

    `coverage` is the share of the located that hold the truth. The stated error is the median
    interval over 3.92, and the actual error is 1.48 times the median miss: for a normal, both are
    the RMS error. The verdict fails a coverage that is surely under `least`, or over `MOST`.
    """
    found = fixes[fixes[quantity].notna()]
    row: dict[str, Any] = {"count": len(fixes), "located": len(found), "verdict": TOO_FEW}
    if found.empty:
        return row
    truth, low, high = (
        found[f"true_{quantity}"],
        found[f"{quantity}_low"],
        found[f"{quantity}_high"],
    )
    held, miss = int(truth.between(low, high).sum()), (found[quantity] - truth).abs()
    row["actual_error"] = 1.4826 * miss.median()
    row["median_error"] = (found[quantity] - truth).median()
    if quantity not in _ANGLES and (truth > 0).all():
        row["median_relative_error"] = (miss / truth).median()
        row["median_relative_interval"] = ((high - low) / truth).median()
    if low.isna().all():
        return row | {"verdict": UNSTATED}
    row["coverage"] = held / len(found)
    row["coverage_low"], row["coverage_high"] = _bounds(held, len(found), CONFIDENCE)
    row["stated_error"] = (high - low).median() / (2 * Z_95)
    if len(found) >= _LEAST_COUNT:
        under, over = _bounds(held, len(found), _CERTAINTY)
        row["verdict"] = TOO_NARROW if over < least else TOO_WIDE if under > MOST else HOLDS
    return row


def scores(
    fixes: "pd.DataFrame", quantity: str, edges: dict[str, Floats]
) -> Iterator[dict[str, Any]]:
    """`score` over all the fixes, and then in each band of each true quantity in `edges`."""
    yield {"quantity": quantity, "by": "all", **score(fixes, quantity, LEAST_OVERALL)}
    for by, limits in edges.items():
        band = np.digitize(fixes[f"true_{by}"], limits[1:-1])
        for at, (low, high) in enumerate(itertools.pairwise(limits)):
            row = {"quantity": quantity, "by": by, "from": low, "to": high}
            yield row | score(fixes[band == at], quantity, LEAST_IN_BAND)


def by_method(block: Block, methods: Iterable[str], fit: str) -> "pd.DataFrame":
    """Columns over (trial, method) as one table, a method at a time."""
    import pandas as pd

    return pd.concat(
        (
            pd.DataFrame({"method": method, "fit": fit} | {k: v[:, at] for k, v in block.items()})
            for at, method in enumerate(methods)
        ),
        ignore_index=True,
    )


def tabulate(
    fixes: "pd.DataFrame", quantities: Sequence[str], edges: dict[str, Floats]
) -> "pd.DataFrame":
    """`scores` for each kind of fit, method and quantity."""
    import pandas as pd

    rows = [
        {"method": method, "fit": fit, **row}
        for (fit, method), own in fixes.groupby(["fit", "method"], sort=False)
        for quantity in quantities
        for row in scores(own, quantity, edges)
    ]
    return pd.DataFrame(rows, columns=list(_COLUMNS))
