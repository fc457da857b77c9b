import numpy as np
import pytest
import xarray as xr

from seaduct.acoustics import InputError
from seaduct.generate import gaps, open_samples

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
        (lambda d: d.assign(range=("sample", [1] * 5, {"units": "s"})), "must be in metres"),
        (lambda d: d.drop_vars("depth"), r"depth\(element\)"),
        (lambda d: d.rename(snapshot="mooring"), "has the dimensions"),
        (lambda d: d.assign(pressure=abs(d.pressure)), "must be complex"),
        (lambda d: d.isel(sample=slice(0)), "is empty"),
        (lambda d: d.assign_coords(frequency=[1.0, 1, 2]), "same frequency twice"),
    ],
)
def test_a_dataset_that_cannot_be_right_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        open_samples(change(plain()))


def as_people_have_it():
    """With its own names for dimensions, and in kilohertz, feet and kilometres."""
    pressure = plain().pressure.values[:, 0]
    time = np.datetime64("2015-05-25", "ns") + np.arange(5) * 10**10
    return xr.Dataset(
        {
            "Pressure": (("time", "freq", "depth"), pressure),
            "range": ("time", np.arange(1, 6), {"units": "km"}),
        },
        {
            "time": time,
            "freq": ("freq", [0.1, 0.2, 0.3], {"units": "kHz"}),
            "depth": ("depth", np.arange(1, 5) * 10 / 0.3048, {"units": "ft"}),
        },
    )


def save_arrays(data, path):
    arrays = {"pressure": data.Pressure.values.swapaxes(1, 2), "freqs": 1000 * data.freq.values}
    arrays |= {"depths": 0.3048 * data.depth.values, "Range": 1000 * data.range.values[:, None]}
    np.savez_compressed(path, **arrays, time=data.time.values, other=np.eye(2), site="north")


SAVERS = {
    "2.zarr": lambda data, path: data.to_zarr(path, zarr_format=2),
    "3.zarr": lambda data, path: data.to_zarr(path, consolidated=False),
    "d.nc": lambda data, path: data.to_netcdf(path, engine="netcdf4", auto_complex=True),
    "d.npz": save_arrays,
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_users_own_names_units_and_files_read_as_the_schema(tmp_path, name):
    data = as_people_have_it()
    SAVERS[name](data, tmp_path / name)
    samples = open_samples(tmp_path / name)
    np.testing.assert_allclose(samples.read([4, 1]).pressure[:, 0], data.Pressure[[4, 1]], 1e-6)
    np.testing.assert_allclose(
        [*samples.frequency, *samples.depth], [100, 200, 300, 10, 20, 30, 40]
    )
    assert samples.label("range").tolist() == [1000, 2000, 3000, 4000, 5000]
    assert (samples.time == data.time).all()
    assert open_samples(samples.dataset).label("range")[0] == 1000
    assert gaps(tmp_path / name).data.places[:, 0].max() == 5000


@pytest.mark.parametrize("name", ["2.zarr", "3.zarr", "d.npz"])
def test_a_users_damaged_file_is_named(tmp_path, name):
    SAVERS[name](as_people_have_it(), path := tmp_path / name)
    chunk = next((p for p in path.glob("Pressure/**/0*") if p.is_file()), path)
    chunk.write_bytes(chunk.read_bytes()[:100])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        open_samples(path).read()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": [1], "y": [2]}, "has X, y; a dataset has pressure"),
        ({"pressure": np.ones((5, 3, 4), complex)}, "needs the arrays frequency"),
        ({"pressure": np.ones((5, 3, 4)), "frequency": [1], "depth": [2]}, "has the shape"),
        (
            {"pressure": np.ones((5, 1, 1)), "freq": 1, "depth": 2, "range": [1, 2]},
            "2 values for 5",
        ),
        ({"range": np.array([{}])}, "allow_pickle"),
    ],
)
def test_arrays_that_make_no_dataset_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(InputError, match=message):
        open_samples(tmp_path / "d.npz")


def test_long_chunks_are_read_once_or_reported(tmp_path, monkeypatch, caplog):
    data, path = plain().isel(sample=np.arange(1200) % 5), tmp_path / "d.zarr"
    data.to_zarr(path, consolidated=False, encoding={"pressure": {"chunks": data.pressure.shape}})
    held = open_samples(path)
    first = held.read([3]).pressure
    monkeypatch.setattr("seaduct.generate.samples._MOST_HELD", 0)
    assert not caplog.text and (open_samples(path).read([3]).pressure == first).all()
    assert "1,200 samples a chunk" in caplog.text
    (path / "pressure/c/0/0/0/0").unlink()
    assert first.any() and (held.read([8]).pressure == first).all()
