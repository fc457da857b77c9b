import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import ks_2samp

from seaduct.acoustics import InputError
from seaduct.generate import dataset_job, gaps, generate
from seaduct.generate.fill import Filler
from seaduct.generate.reach import place
from seaduct.scenarios import load

LEVEL = load("savex", {"ocean.bottom": {"uniform": [90, 110]}, "signal.frequencies": [200, 300]})


def survey(count=2000, seed=0, **changed):
    rng = np.random.default_rng(seed)
    labels = {
        "range": rng.uniform(1000, 9000, count),
        "mean_bottom_depth": rng.uniform(90, 110, count),
        "source_depth": rng.uniform(3, 7, count),
    }
    return xr.Dataset({name: ("sample", values) for name, values in (labels | changed).items()})


def without(data, label, low, high):
    return data.isel(sample=((data[label] < low) | (data[label] > high)).values)


@pytest.mark.parametrize("count", [150, 2000, 200_000])
def test_chance_makes_few_gaps(count):
    found = [gaps(survey(count, seed)).samples for seed in range(20)]
    assert np.count_nonzero(found) <= 1
    assert gaps(survey(count), LEVEL).samples == 0


@pytest.mark.parametrize("scenario", [None, LEVEL])
def test_it_finds_a_hole_and_a_band_and_counts_what_they_need(scenario, tmp_path):
    data = without(without(survey(4000), "range", 4000, 6000), "mean_bottom_depth", 102, 106)
    found = gaps(data, scenario, tmp_path / "cells.csv")
    regions = found.regions().iloc[:, :6].fillna(0).to_numpy().tolist()
    assert regions == [[4000, 6000, 0, 0, 0, 0], [0, 0, 102, 106, 0, 0]]
    assert found.samples == pytest.approx(4 * (4000 - data.sizes["sample"]), rel=0.08)
    assert "range 4,000–6,000 m" in found.finding()
    cells = pd.read_csv(tmp_path / "cells.csv")
    assert cells["samples"].sum() == data.sizes["sample"]
    assert cells.query("status == 'lacking'")["samples"].sum() == 0


def test_filling_makes_only_what_is_lacking_and_leaves_no_gap(tmp_path):
    data = without(survey(300), "range", 4000, 6000)
    new = generate(LEVEL, tmp_path / "new.zarr", fill=data, workers=1, progress=False)
    assert new.sizes["sample"] == pytest.approx(4 * 75, rel=0.2)
    assert 4000 <= new["range"].min() < new["range"].max() <= 6000
    assert np.unique(new["range"]).size == new.sizes["sample"]
    assert np.isfinite(new["pressure"]).all()
    with pytest.raises(InputError, match="nothing to fill"):
        dataset_job(LEVEL, fill=[data, new])
    other = without(survey(600), "range", 2000, 4000)
    with pytest.raises(InputError, match="different dataset"):
        generate(LEVEL, tmp_path / "new.zarr", new.sizes["sample"], fill=other)
    with pytest.raises(InputError, match="of their own"):
        generate(LEVEL, tmp_path / "new.zarr" / "in", fill=tmp_path / "new.zarr")


def test_a_sample_depends_only_on_the_seed_and_its_index():
    data = without(survey(600), "range", 4000, 6000)
    few, many = (dataset_job(LEVEL, count, 3, fill=data) for count in (5, 50))
    assert np.array_equal(few.work(3, 2)["pressure"], many.work(0, 5)["pressure"][3:])


def test_on_a_chart_it_keeps_the_scenario_s_distribution_within_the_gap():
    chart = load("savex")
    places = np.array([place(chart, values) for values in chart.rows(3000, 5)])
    deep = places[:, 1] > np.ceil(np.median(places[:, 1]))
    data = survey(
        (~deep).sum(), range=places[~deep, 0], mean_bottom_depth=places[~deep, 1]
    ).drop_vars("source_depth")
    found = gaps(data, chart)
    assert found.axes == ["range", "mean_bottom_depth"]
    assert "out of reach" in set(found.cells()["status"])
    filler = Filler(found)
    new = np.array([place(chart, filler.values(0, index)) for index in range(300)])
    assert (new[:, 1] > places[~deep, 1].max() - 0.5).all()
    assert all(ks_2samp(new[:, axis], places[deep, axis]).pvalue > 0.001 for axis in range(3))


def test_a_range_label_is_enough_even_in_kilometres_and_with_blanks():
    ranges = without(survey(), "range", 4000, 6000)["range"].values / 1000
    ranges[::7] = np.nan
    data = xr.Dataset({"range": ("sample", ranges, {"units": "km"})})
    assert gaps(data, LEVEL).regions().iloc[0, :2].tolist() == [4000, 6000]


def test_it_leaves_gaps_that_the_scenario_cannot_reach():
    data = without(survey(), "range", 4000, 6000)
    near = load(LEVEL, {"source.range": {"uniform": [1000, 5000]}})
    ranges = dataset_job(near, 40, fill=data).work(0, 40)["range"]
    assert 4000 <= ranges.min() < ranges.max() <= 5000


def test_it_fills_a_pair_s_dataset():
    single = load("palaiochora", {"pair.pings": 1, "source.range": {"uniform": [100, 2500]}})
    columns = dataset_job(single, 400).work(0, 400)
    data = xr.Dataset({name: ("sample", values) for name, values in columns.items()})
    new = dataset_job(single, 50, fill=without(data, "true_range", 400, 1600)).work(0, 50)
    assert ((new["true_range"] > 400) & (new["true_range"] < 1600)).mean() > 0.8


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (xr.Dataset({"snr": ("sample", [1.0])}), "no labels"),
        (xr.Dataset({"range": (("x", "y"), [[1.0]])}), "no labels along one dimension"),
        (xr.Dataset({"range": ("sample", ["far"])}), "one number for each sample"),
        (xr.Dataset({"range": ("sample", [1.0], {"units": "deg"})}), "must be in metres"),
        (survey(3, mean_bottom_depth=[-100, -99, -98]), "positive down"),
    ],
)
def test_bad_labels_are_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        gaps(data)


def test_a_scenario_of_another_array_is_reported_before_the_work(caplog):
    data = without(survey(), "range", 4000, 6000).assign_coords(frequency=[200, 300])
    heard = ("sample", "frequency", "element"), np.ones((data.sizes["sample"], 2, 16), complex)
    for shift, warned in (0, False), (1, True):
        depth = "element", np.add(LEVEL.array.depths, shift)
        dataset_job(LEVEL, fill=data.assign(pressure=heard, depth=depth))
        assert ("at 25 m, but the scenario is for 24 m" in caplog.text) == warned
