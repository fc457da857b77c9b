"""The tables of the vertical-array paper: ours from simulated ranges, beside its own from sea."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics.checks import Floats
from seaduct.learn.resampling import RANGE_STEP
from seaduct.learn.scores import bias, mape, percent_errors
from seaduct.localize.tracking.circles import intersect
from seaduct.scenarios import Scenario
from seaduct.scenarios.plane import Plane

if TYPE_CHECKING:
    import pandas as pd

MODEL = ["method", "corrected", "resampled"]
SAME, DIFFERENT, BOTH = TESTS = "same array", "different array", "both arrays"

# Tables 1 and 3, by method, tilt correction and resampling: each test's MAPE (%) on each array.
PAPER_MAPE = {
    ("scm-fnn", True, False): {SAME: (7.2, 6.7), DIFFERENT: (2.2, 4.2), BOTH: (3.3, 6.3)},
    ("scm-fnn", False, False): {SAME: (11.8, 29.1), DIFFERENT: (20.7, 5.0), BOTH: (7.0, 13.2)},
    ("gcc-fnn", True, False): {SAME: (17.0, 19.6), DIFFERENT: (6.1, 22.4), BOTH: (5.0, 13.4)},
    ("gcc-fnn", False, False): {SAME: (27.9, 38.3), DIFFERENT: (32.4, 36.3), BOTH: (13.8, 25.7)},
    ("scm-fnn", True, True): {BOTH: (3.7, 4.9)},
    ("scm-fnn", False, True): {BOTH: (6.7, 11.8)},
}
# Table 2: the mean error of position (m).
PAPER_POSITION = {
    ("scm-fnn", True, False): {SAME: 420, DIFFERENT: 160, BOTH: 280},
    ("scm-fnn", False, False): {SAME: 1110, DIFFERENT: 700, BOTH: 580},
    ("gcc-fnn", True, False): {SAME: 1120, DIFFERENT: 950, BOTH: 590},
    ("gcc-fnn", False, False): {SAME: 1960, DIFFERENT: 2060, BOTH: 1240},
}


def _relative_depth(training: "pd.DataFrame", test: "pd.DataFrame") -> Floats:
    """By what per cent each test path is deeper than the training paths of its range."""
    usual = training.groupby(training["range"] // RANGE_STEP)["mean_bottom_depth"].mean()
    depth = (test["range"] // RANGE_STEP).map(usual)
    return np.asarray(100 * (test["mean_bottom_depth"] / depth - 1))


def estimates(
    cruise: "pd.DataFrame",
    names: Sequence[str],
    trials: Sequence[tuple[str, int, bool, bool]],
    ranges: Floats,
) -> "pd.DataFrame":
    """A row for each trial and test sample. `names` are the two arrays', and one for both."""
    import pandas as pd

    before, test, parts = cruise[~cruise["test"]], cruise[cruise["test"]], []
    for (method, training, corrected, resampled), estimate in zip(trials, ranges, strict=True):
        both, name = training == 2, names[training]
        part = test[["time", "array", "latitude", "longitude", "range"]].assign(
            estimate=estimate,
            relative_depth=_relative_depth(before[both | (before["array"] == name)], test),
            test=BOTH if both else np.where(test["array"] == name, SAME, DIFFERENT),
            training=name,
            method=method,
            corrected=corrected,
            resampled=resampled,
        )
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def _in_order(rows: list[dict[str, Any]], *more: str) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(rows)
    keys = [table[name].factorize()[0] for name in ("corrected", "method", "resampled")]
    columns: list[Any] = [*(table[name] for name in more), table["test"].map(TESTS.index), *keys]
    order = np.lexsort(columns)
    return table.iloc[order].reset_index(drop=True)


def range_errors(estimates: "pd.DataFrame", arrays: Sequence[str]) -> "pd.DataFrame":
    """MAPE, the median absolute error and the bias of each model on each array, in per cent."""
    rows, keys = [], [*MODEL, "test", "training", "array"]
    for values, own in estimates.groupby(keys, sort=False):
        row: dict[str, Any] = dict(zip(keys, values, strict=True))
        theirs = PAPER_MAPE.get(tuple(row[name] for name in MODEL), {}).get(row["test"])
        pair = own["estimate"], own["range"]
        row |= {"mape": mape(*pair), "median": np.median(np.abs(percent_errors(*pair)))}
        row["bias"] = bias(*pair)
        rows.append(row | {"paper_mape": theirs[arrays.index(row["array"])] if theirs else np.nan})
    return _in_order(rows, "array")


def position_errors(estimates: "pd.DataFrame", scenario: Scenario) -> "pd.DataFrame":
    """Where the two arrays' circles meet, against the ship.

    As in the paper, `error` (m) takes the fix on the true side, and leaves out circles that don't
    meet. `failures` is their share, and `error_of_all` takes the point between them instead.
    """
    plane = Plane(*next(iter(scenario.moorings.values())))
    a, b = (plane.place(*place) for place in scenario.moorings.values())
    rows, keys = [], [*MODEL, "test"]
    for values, own in estimates.groupby(keys, sort=False):
        row: dict[str, Any] = dict(zip(keys, values, strict=True))
        first, second = (own[own["array"] == name] for name in scenario.moorings)
        radii = first["estimate"].to_numpy(), second["estimate"].to_numpy()
        fixes = np.array([intersect(a, b, *radii, side) for side in (0, 1)])
        misses = np.abs(fixes - plane.place(first["latitude"], first["longitude"])).min(axis=0)
        met = fixes[0] != fixes[1]
        theirs = PAPER_POSITION.get(tuple(row[name] for name in MODEL), {})
        row |= {"error": misses[met].mean() if met.any() else np.nan, "failures": 1 - met.mean()}
        row |= {"error_of_all": misses.mean(), "paper_error": theirs.get(row["test"], np.nan)}
        rows.append(row)
    return _in_order(rows)


def curves(
    methods: Sequence[str], changes: Sequence[tuple[str, int]], ranges: Floats, truth: Floats
) -> "pd.DataFrame":
    """MAPE and bias for each method and change, from (method, change × sample) ranges."""
    import pandas as pd

    rows = []
    for method, own in zip(methods, ranges, strict=True):
        parts = (np.split(values, len(changes)) for values in (own, truth))
        for (key, value), *pair in zip(changes, *parts, strict=True):
            row = {"key": key, "value": value, "method": method, "mape": mape(*pair)}
            rows.append(
                row | {"bias": bias(*pair), "median_bias": np.median(percent_errors(*pair))}
            )
    return pd.DataFrame(rows).sort_values("key", ascending=False, kind="stable", ignore_index=True)


def mean_errors(results: "pd.DataFrame", column: str) -> "pd.Series[float]":
    """A column's mean over the six tests, by method and tilt correction."""
    plain = results[~results["resampled"]]
    return plain.groupby(["method", "corrected"])[column].mean()


def claims(results: "pd.DataFrame", level: "pd.DataFrame") -> "pd.DataFrame":
    """Each of the paper's conclusions, the two figures that bear on it here, and the verdict.

    `results` are those of `range_errors`, and `level` those of `curves`.
    """
    import pandas as pd

    means = mean_errors(results, "mape")
    scm = results[(results["method"] == "scm-fnn") & results["corrected"]]
    tests = scm.groupby(["test", "resampled"])["mape"].mean()
    level = level.set_index(["key", "method", "value"]).sort_index()
    lean = level["mape"]["tilt"]
    rise = {method: lean[method] - lean[method][0] for method in ("scm-fnn", "gcc-fnn")}
    deeper = level["median_bias"]["bottom_depth"]["scm-fnn"]
    rows = [  # each holds if its first figure is the smaller
        ("SCM ranges better than GCC", means["scm-fnn", True], means["gcc-fnn", True]),
        ("Correcting tilt helps SCM", means["scm-fnn", True], means["scm-fnn", False]),
        ("Correcting tilt helps GCC", means["gcc-fnn", True], means["gcc-fnn", False]),
        ("The network beats the SVM", means["scm-fnn", True], means["scm-svm", True]),
        ("The other array teaches better than the same", *(tests[t, False] for t in TESTS[1::-1])),
        ("Resampling helps", tests[BOTH, True], tests[BOTH, False]),
        ("Within ±3°, SCM's MAPE rises by under 10 points", rise["scm-fnn"][[-2, 2]].max(), 10),
        ("Beyond ±3°, SCM's MAPE rises by 10 points", 10, rise["scm-fnn"][[-4, 4]].min()),
        ("Beyond ±2°, GCC's MAPE rises by 50 points", 50, rise["gcc-fnn"][[-3, 3]].min()),
        ("A bottom 2% deeper shortens the range", deeper[2], 0),
    ]
    table = pd.DataFrame(rows, columns=["claim", "smaller", "larger"])
    return table.assign(verdict=np.where(table["smaller"] < table["larger"], "holds", "fails"))
