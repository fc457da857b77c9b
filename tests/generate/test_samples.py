import numpy as np
import pytest
import xarray as xr

from seaduct.acoustics import InputError
from seaduct.generate import open_samples

DIMS = "sample", "snapshot", "frequency", "element"


def plain(**more):
    rng = np.random.default_rng(0)
    pressure = rng.normal(size=(5, 2, 3, 4)) + 1j * rng.normal(size=(5, 2, 3, 4))
    coords = {"frequency": [100.0, 200, 300], "depth": ("element", [10.0, 20, 30, 40])}
    return xr.Dataset({"pressure": (DIMS, pressure), **more}, coords)


@pytest.mark.filterwarnings("ignore:.*[Cc]onsolidated metadata")
def test_batches_are_the_same_stored_transposed_or_by_index(tmp_path):
    data = plain()
    data.transpose(*DIMS[::-1]).to_zarr(tmp_path / "d.zarr")
    samples = open_samples(tmp_path / "d.zarr")
    joined = np.concatenate([batch.pressure for batch in samples.batches(2)])
    assert joined.dtype == np.complex64
    np.testing.assert_allclose(joined, data.pressure, rtol=1e-6)
    np.testing.assert_array_equal(samples.read([3, 0]).pressure, joined[[3, 0]])
    assert samples.time is None and samples.array is None
    assert open_samples(data.isel(sample=0, snapshot=0)).read().pressure.shape == (1, 1, 3, 4)


def test_flagged_silent_and_missing_elements_are_dead():
    data = plain(dead=("element", [True, False, False, False]))
    data.pressure[1, :, :, 2] = 0
    data.pressure[2, :, :, 3] = np.nan
    data.pressure[3, 0, 0, 1] = np.inf
    batch = open_samples(data).read()
    assert np.argwhere(batch.dead[:, 1:]).tolist() == [[1, 1], [2, 2]]
    assert batch.dead[:, 0].all() and not batch.pressure[..., 0].any()
    assert np.isfinite(batch.pressure).all() and data.pressure[..., 0].all()


def test_times_and_moorings():
    data = plain(time=("sample", ["2015-05-25T22:03:00Z"] * 5), array=("sample", list("babba")))
    samples = open_samples(data)
    assert samples.time[0] == np.datetime64("2015-05-25T22:03")
    assert samples.mooring(["a", "b"]).tolist() == [1, 0, 1, 1, 0]
    assert open_samples(plain()).mooring(["a", "b"], "b").tolist() == [1] * 5
    with pytest.raises(InputError, match="'b' is not one of the moorings"):
        samples.mooring(["a", "c"])
    with pytest.raises(InputError, match="which mooring"):
        open_samples(plain()).mooring(["a", "b"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.drop_vars("pressure"), "has no pressure"),
        (lambda d: d.drop_vars("depth"), r"depth\(element\)"),
        (lambda d: d.rename(element="phone"), "has the dimensions"),
        (lambda d: d.assign(pressure=abs(d.pressure)), "must be complex"),
        (lambda d: d.isel(sample=slice(0)), "is empty"),
        (lambda d: d.assign_coords(frequency=[1.0, 1, 2]), "same frequency twice"),
    ],
)
def test_a_dataset_that_cannot_be_right_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        open_samples(change(plain()))
