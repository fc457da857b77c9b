import pandas as pd

from seaduct.localize import METHODS
from seaduct.studies import coverage


def rescaled(factor):
    def solve(*arguments):
        fixes = METHODS["posterior"](*arguments)
        fixes.values = fixes.values[..., :1] + factor * (fixes.values - fixes.values[..., :1])
        return fixes

    return solve


def test_it_passes_right_intervals_and_fails_narrow_and_wide_ones():
    methods = {"right": METHODS["posterior"], "narrow": rescaled(0.6), "wide": rescaled(9)}
    study = coverage("palaiochora", 500, overrides={"pair.pings": 1}, methods=methods, workers=1)
    overall = study.results.query("by == 'all' and quantity == 'range'")
    assert list(overall["verdict"]) == ["holds", "too narrow", "too wide"]
    bands = study.results.query("method == 'right' and quantity == 'range'").groupby("by")
    assert set(bands["count"].sum()) == {500}
    ranks = study.fixes.query("method == 'right'")["range_rank"]
    assert pd.cut(ranks, 4).value_counts().between(95, 155).all()
