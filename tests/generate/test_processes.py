"""Runs with real processes: local workers, a scheduler on loopback, and kills."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import numpy as np
import psutil
import pytest
import soundfile
import xarray as xr

from seaduct.acoustics import InputError
from seaduct.generate import generate, ingest, map_blocks, open_dataset, run, table
from seaduct.generate.store import Store

SETTINGS = ["ocean.bottom=100", "signal.frequencies.step=100", "signal.noise=surface"]
SAMPLES = 800
# Start workers however short the job is.
EAGER = "from seaduct.generate import scheduling; scheduling.WORTH_PROCESSES = 1e-9"
PAUSE_AFTER_A_BLOCK = """
import os, signal
from seaduct.generate.store import Store
def put_and_pause(*arguments, put=Store.put):
    Store.put = put
    put(*arguments)
    os.kill(os.getpid(), signal.SIGSTOP)
Store.put = put_and_pause
"""


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def command(out, *options):
    settings = [word for setting in SETTINGS for word in ("--set", setting)]
    script = f"{EAGER}; from seaduct.app.cli import main; main()"
    start = [sys.executable, "-c", script, "generate", "savex"]
    return [*start, "--out", str(out), "--samples", str(SAMPLES), *settings, *options]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    out = tmp_path_factory.mktemp("serial") / "d.zarr"
    generate("savex", out, SAMPLES, overrides=SETTINGS, workers=1)
    return files(out)


def test_a_script_with_no_main_guard_gets_the_same_bytes_from_workers(tmp_path, expected):
    (tmp_path / "script.py").write_text(
        f"{EAGER}\nfrom seaduct.generate import generate\nprint('ran')\n"
        f"generate('savex', 'd.zarr', {SAMPLES}, overrides={SETTINGS}, workers=2)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout.split()) == (0, [b"ran"])
    assert files(tmp_path / "d.zarr") == expected


def test_a_killed_run_opens_no_port_leaves_no_worker_and_resumes(tmp_path, expected):
    out = tmp_path / "d.zarr"
    with subprocess.Popen(command(out, "--workers", "2"), stderr=subprocess.DEVNULL) as child:
        wait_for(lambda: len(list(out.glob("unfinished/*.npz"))) > 1)
        parent = psutil.Process(child.pid)
        parent.suspend()
        children = parent.children(recursive=True)
        ports = [port for process in (parent, *children) for port in process.net_connections()]
        child.kill()
    assert not ports

    def ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(ended, children)))
    with pytest.raises(FileNotFoundError):
        xr.open_zarr(out)
    resumed = subprocess.run(command(out), capture_output=True, text=True, check=True)
    assert "Resuming" in resumed.stderr
    assert files(out) == expected


def test_the_blocks_of_a_worker_that_dies_are_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr("seaduct.generate.scheduling.WORTH_PROCESSES", 1e-9)

    def work(start, count):
        if start == 8 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return {"index": np.arange(start, start + count)}

    found = []
    spans = [(start, 2) for start in range(0, 12, 2)]
    map_blocks(work, spans, lambda _, block: found.extend(block["index"]), workers=2)
    assert sorted(found) == list(range(12))


def test_a_short_job_starts_no_process():
    found = set()
    spans = [(start, 1) for start in range(5)]
    map_blocks(lambda *_: {"pid": os.getpid()}, spans, lambda _, b: found.add(b["pid"]), workers=2)
    assert found == {os.getpid()}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, its process and two workers, all in a folder of their own."""
    folder = tmp_path / "cluster"
    folder.mkdir()
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            words = [sys.executable, "-m", "dask", *arguments, *loopback, "--scheduler-file", "s"]
            process = subprocess.Popen(words, cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", threads) for threads in "12"]
        wait_for(lambda: (folder / "s").exists() and (folder / "s").read_text().endswith("}"))
        yield json.loads((folder / "s").read_text())["address"], scheduler, workers


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(
    tmp_path, cluster, expected, caplog
):
    address, scheduler, workers = cluster
    with subprocess.Popen(command("d.zarr", "--scheduler", address), cwd=tmp_path) as child:
        wait_for(lambda: child.poll() is not None or list(tmp_path.glob("d.zarr/unfinished/*.npz")))
        workers[0].kill()
    assert child.returncode == 0
    assert files(tmp_path / "d.zarr") == expected

    def refuse(start, count):
        raise InputError("said by a worker")

    with pytest.raises(InputError, match="said by a worker"):
        map_blocks(refuse, [(0, 1)], print, scheduler=address)

    # The last worker dies, and once that is reported, so does the scheduler.
    spans = [(start, 1) for start in range(1000)]
    caplog.handler.addFilter(lambda record: "Waiting" in record.msg and not scheduler.kill())
    with pytest.raises(ConnectionError, match="scheduler was lost"):
        map_blocks(lambda *_: {}, spans, lambda *_: workers[1].kill(), scheduler=address)
    assert "Waiting for a worker" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
def test_an_ingest_outlives_a_full_disk_a_rival_and_a_killed_worker(tmp_path):
    import resource

    sound, out = tmp_path / "vla1_20150525_220300.wav", tmp_path / "d.zarr"
    soundfile.write(sound, np.random.default_rng(0).uniform(-0.5, 0.5, (40_000, 16)), 2500)
    options = {"window": 0.1, "step": 0.01, "overrides": SETTINGS[:2], "workers": 1}
    ingest("savex", sound, tmp_path / "whole.zarr", **options)

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        with pytest.raises(OSError, match=r"d\.zarr can't be written"):
            ingest("savex", sound, out, progress=False, **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    with pytest.raises(InputError, match="unfinished"):
        open_dataset(out)

    script = f"{EAGER}\n{PAUSE_AFTER_A_BLOCK}\nfrom seaduct.generate import ingest\n"
    script += f"ingest('savex', {str(sound)!r}, {str(out)!r}, **{options | {'workers': 2}})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as child:
        parent = psutil.Process(child.pid)
        wait_for(lambda: parent.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))
        try:
            with pytest.raises(InputError, match="another process is writing"):
                ingest("savex", sound, out, **options)
            next(p for p in parent.children() if "popen_loky" in " ".join(p.cmdline())).kill()
        finally:
            parent.resume()
        child.communicate()
    assert child.returncode == 0
    assert files(out) == files(tmp_path / "whole.zarr")


def fill(out):
    labels = xr.Dataset({"range": ("sample", np.linspace(1000, 5000, 200))})
    return generate("savex", out, 32, overrides=SETTINGS, fill=labels, workers=1, progress=False)


def tabulate(out):
    grid = {"range": "1000:2500:100", "source_depth": "5,6"}
    return table("savex", out, overrides=SETTINGS, **grid, workers=1, progress=False)


@pytest.mark.parametrize(("make", "large"), [(fill, "pressure"), (tabulate, "green")])
def test_a_fill_and_a_table_outlive_a_full_disk_a_rival_and_damage(
    tmp_path, monkeypatch, make, large
):
    resource, out = pytest.importorskip("resource"), tmp_path / "d.zarr"
    limits, put, starts = resource.getrlimit(resource.RLIMIT_FSIZE), Store.put, []

    def put_until_full(store, start, block):
        starts.append(start)
        if len(starts) == 3:
            with pytest.raises(InputError, match="another process is writing"):
                run(store.job, out)
            resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
        try:
            put(store, start, block)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    make(tmp_path / "whole.zarr")
    monkeypatch.setattr(Store, "put", put_until_full)
    with pytest.raises(OSError, match=r"d\.zarr can't be written"):
        make(out)
    with pytest.raises(InputError, match="unfinished"):
        open_dataset(out)
    make(out)
    assert len(starts) == 17  # of 16 blocks, only the one that was cut short is made twice
    (out / large / "c/1/0/0/0").unlink()
    (out / large / "c/2/0/0/0").write_bytes(b"spoiled")
    with pytest.raises(InputError, match="damaged"):
        open_dataset(out)
    make(out)
    assert files(out) == files(tmp_path / "whole.zarr")
