import os
import shutil

import numpy as np
import pytest
import xarray as xr
import zarr

from seaduct.acoustics import InputError
from seaduct.generate import Job, Variable, open_dataset, run


def rows(start, count):
    index = np.arange(start, start + count)
    return {
        "field": (index[:, None] * [1, 1j, 0]).astype(np.complex64),
        "zeros": np.zeros((count, 3)),
        "index": index,
        "name": np.array([f"é{'x' * i}" for i in index]),
        "time": np.datetime64("2015-05-25T22:03") + index.astype("m8[s]"),
    }


def job(work=rows, seed=1):
    across = Variable(("sample", "element"))
    return Job(
        work,
        size=23,
        block=5,
        attrs={"seed": seed},
        variables={"field": across, "zeros": across, "depth": Variable(("element",))},
        coordinates={"depth": [1.0, 2.0, 3.0]},
        summarise=lambda blocks: {"total": sum(int(block["index"].sum()) for block in blocks)},
    )


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Counted:
    def __init__(self, fail_at=None):
        self.fail_at, self.starts = fail_at, []

    def __call__(self, start, count):
        if start == self.fail_at:
            raise KeyboardInterrupt
        self.starts.append(start)
        return rows(start, count)


@pytest.fixture
def whole(tmp_path):
    run(job(), tmp_path / "whole.zarr", workers=1)
    return tmp_path / "whole.zarr"


@pytest.fixture
def partial(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(job(Counted(fail_at=15)), tmp_path / "partial.zarr", workers=1)
    return tmp_path / "partial.zarr"


@pytest.mark.filterwarnings("error")
def test_plain_xarray_reads_what_was_computed(whole):
    dataset = xr.open_zarr(whole)
    for name, values in rows(0, 23).items():
        np.testing.assert_array_equal(dataset[name].values.astype(values.dtype), values)
    assert dataset.field.coords["depth"].dims == ("element",)
    assert dataset.attrs["total"] == sum(range(23))
    assert not (whole / "unfinished").exists()


def test_a_url_holds_the_same_dataset(whole):
    run(job(), "memory://bucket/d.zarr", workers=1)
    xr.testing.assert_identical(open_dataset("memory://bucket/d.zarr"), open_dataset(whole))
    with pytest.raises(InputError, match="different dataset"):
        run(job(seed=2), "memory://bucket/d.zarr")


def test_an_unfinished_store_opens_for_no_reader(partial):
    with pytest.raises(FileNotFoundError):
        xr.open_zarr(partial)
    with pytest.raises(FileNotFoundError):
        zarr.open_array(partial / "field", mode="r")
    with pytest.raises(InputError, match="unfinished"):
        open_dataset(partial)


def test_resuming_makes_only_what_is_missing_or_cut_short(partial, whole):
    (partial / "field/c/1/0").write_bytes(b"")
    (partial / "unfinished/10.npz").write_bytes(b"PK\x03\x04")
    zarr.open_group(partial)  # a careless look leaves an empty group behind
    work = Counted()
    run(job(work), partial, workers=1)
    assert work.starts == [5, 10, 15, 20]
    assert files(partial) == files(whole)


def test_a_run_that_died_while_finishing_needs_no_work(tmp_path, whole, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("seaduct.generate.encoding.Encoder.metadata", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(job(), tmp_path / "d", workers=1)
    run(job(Counted(fail_at=0)), tmp_path / "d")
    assert files(tmp_path / "d") == files(whole)


def test_a_finished_job_is_not_run_again(whole):
    work = Counted()
    run(job(work), whole)
    assert work.starts == []


@pytest.mark.parametrize("state", ["whole", "partial"])
def test_another_job_is_refused_and_changes_nothing(state, request):
    out = request.getfixturevalue(state)
    before = files(out)
    with pytest.raises(InputError, match="seed is 1 there and 2 here"):
        run(job(seed=2), out)
    assert files(out) == before


@pytest.mark.parametrize("inside", ["notes.txt", "unfinished/notes.txt", "unfinished/0.npz"])
def test_other_files_are_left_alone(tmp_path, inside):
    (tmp_path / inside).parent.mkdir(exist_ok=True)
    (tmp_path / inside).write_text("mine")
    for out in tmp_path, tmp_path / inside:
        with pytest.raises(InputError, match="choose another output"):
            run(job(), out)
    assert list(files(tmp_path).values()) == [b"mine"]


def test_a_second_writer_is_refused_while_the_first_runs(tmp_path, whole):
    def work(start, count):
        with pytest.raises(InputError, match="another process"):
            run(job(), tmp_path / "d")
        return rows(start, count)

    run(job(work), tmp_path / "d", workers=1)
    assert files(tmp_path / "d") == files(whole)


def test_twin_runs_at_a_url_both_succeed(whole):
    def work(start, count):
        if start == 20:
            run(job(), "memory://bucket/twins", workers=1)
        return rows(start, count)

    run(job(work), "memory://bucket/twins", workers=1)
    xr.testing.assert_identical(open_dataset("memory://bucket/twins"), open_dataset(whole))


def test_a_job_that_fails_at_once_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(job(Counted(fail_at=0)), tmp_path / "d")
    assert not (tmp_path / "d").exists()


def test_a_job_of_too_many_blocks_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="at most 5,000,000 samples of this size"):
        run(Job(rows, size=10**8, block=1, attrs={}), tmp_path / "d")
    assert not (tmp_path / "d").exists()


def test_text_keeps_its_length_across_gathered_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("seaduct.generate.store._GATHERED_ROWS", 10)
    run(job(), tmp_path / "d", workers=1)
    assert open_dataset(tmp_path / "d").name.astype(str).values.tolist() == list(
        rows(0, 23)["name"]
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"consolidated": False}, {"zarr_format": 2}])
def test_a_part_that_a_user_saved_opens_but_is_not_the_job(tmp_path, whole, options):
    open_dataset(whole).isel(sample=slice(4)).drop_encoding().to_zarr(tmp_path / "d", **options)
    assert open_dataset(tmp_path / "d").sizes["sample"] == 4
    with pytest.raises(InputError, match="already holds other files"):
        run(job(), tmp_path / "d")


@pytest.mark.parametrize("kept", [0, 9])
def test_metadata_that_were_cut_short_never_pass_as_whole(whole, kept):
    (whole / "zarr.json").write_bytes((whole / "zarr.json").read_bytes()[:kept])
    with pytest.raises(InputError, match="other files"):
        run(job(), whole)
    with pytest.raises(InputError):
        open_dataset(whole)


@pytest.mark.parametrize(
    ("key", "starts"),
    [("name/c/0", [0, 5]), ("time/c/2", [20]), ("depth/c/0", []), ("field/c/1/0", [5])],
)
@pytest.mark.parametrize("kept", [0, 9, None])
def test_a_lost_or_short_chunk_never_passes_as_whole_and_is_mended(
    tmp_path, monkeypatch, key, starts, kept
):
    monkeypatch.setattr("seaduct.generate.store._GATHERED_ROWS", 10)
    run(job(), out := tmp_path / "d", workers=1)
    before = files(out)
    (out / key).unlink() if kept is None else os.truncate(out / key, kept)
    with pytest.raises(ValueError, match=r"damaged|checksum"):
        open_dataset(out).load()
    run(job(work := Counted()), out, workers=1)
    assert (files(out), work.starts) == (before, starts)


def test_a_mending_that_is_stopped_leaves_the_damage_in_sight(whole):
    (whole / "index/c/0").unlink()
    with pytest.raises(KeyboardInterrupt):
        run(job(Counted(fail_at=15)), whole, workers=1)
    with pytest.raises(InputError, match="index lacks 1"):
        open_dataset(whole)


def test_damage_is_noticed_and_only_its_own_release_mends_it(whole, monkeypatch):
    chunk = whole / "field/c/2/0"
    chunk.write_bytes(b"\x01" + chunk.read_bytes()[1:])
    with pytest.raises(ValueError, match="checksum"):
        xr.open_zarr(whole).load()
    shutil.rmtree(chunk.parent)
    assert np.isnan(xr.open_zarr(whole).field[10:15]).all()
    monkeypatch.setattr("seaduct.generate.mending.version", lambda _: "99")
    for act in lambda: open_dataset(whole), lambda: run(job(), whole):
        with pytest.raises(InputError, match="field lacks 1 of its 5 chunks"):
            act()
