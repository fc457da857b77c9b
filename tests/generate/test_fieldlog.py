import json
import subprocess
import sys
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.generate.appending import quantized
from seaduct.generate.fieldlog import LogWriter, open_log

START = np.datetime64("2015-05-25T22:03:00", "ns")
MS = np.timedelta64(1, "ms")
RMC = "$GPRMC,220300.00,A,3512.000,N,02340.000,E,0.0,0.0,250515,,,A*5C"


def heard(folder):
    files = open_log(folder).audio["pair"]
    return np.concatenate([soundfile.read(path, dtype="float32")[0] for path in files])


@given(
    cuts=st.lists(st.integers(0, 2500), max_size=6),
    encoding=st.sampled_from(["PCM_16", "PCM_24", "FLOAT"]),
)
def test_audio_reads_back_however_it_was_cut(tmp_path_factory, cuts, encoding):
    folder = tmp_path_factory.mktemp("log")
    samples = np.random.default_rng(0).normal(0, 0.5, (2500, 2))
    edges = [0, *sorted(cuts), 2500]
    with LogWriter(folder, "pair") as log:
        audio = log.audio("pair", 1000, 2, encoding, file_seconds=1)
        for first, last in pairwise(edges):
            audio.write(START + first * MS, samples[first:last])
        assert np.array_equal(heard(folder), quantized(samples, encoding))  # before it closes
    assert [path.name for path in open_log(folder).audio["pair"]] == [
        f"pair_20150525T22030{second}.000000Z.wav" for second in range(3)
    ]
    expected = samples if encoding == "FLOAT" else samples.clip(-1, 1)
    assert np.abs(heard(folder) - expected).max() <= 2**-15


def test_a_restart_carries_on_and_overwrites_nothing(tmp_path):
    with LogWriter(tmp_path, "pair", {"seed": 3}) as log:
        log.audio("pair", 1000, 2).write(START, np.full((10, 2), 0.5))
        log.depths.write(START, 60, np.nan)
        with pytest.raises(InputError, match="another program"):
            LogWriter(tmp_path, "pair", resume=True)
    (tmp_path / "gps.nmea").write_text("$GPRMC,2202")
    with pytest.raises(InputError, match="holds other files"):
        LogWriter(tmp_path, "pair")
    with pytest.raises(InputError, match="kind pair"):
        LogWriter(tmp_path, "array", resume=True)
    with LogWriter(tmp_path, "pair", resume=True) as log:
        audio = log.audio("pair", 1000, 2)
        with pytest.raises(InputError, match="never overwritten"):
            audio.write(START, np.zeros((10, 2)))
        audio.write(START + 50 * MS, np.full((5, 2), 0.25))
        log.depths.write([START + 1000 * MS], [61], [110.5])
        log.gps.write(RMC)
    found = open_log(tmp_path)
    assert found.manifest == {"format_version": 1, "kind": "pair", "seed": 3}
    assert heard(tmp_path)[:, 0].tolist() == [0.5] * 10 + [0.25] * 5
    assert found.gps.read_text().splitlines() == ["$GPRMC,2202", RMC]
    assert found.depths.read_text().splitlines() == [
        "time,depth_1,depth_2",
        "2015-05-25T22:03:00.000Z,60.000,",
        "2015-05-25T22:03:01.000Z,61.000,110.500",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_and_then_a_kill_leave_whole_files(tmp_path):
    program = f"""
import os, resource, signal, numpy as np
from seaduct.generate.fieldlog import LogWriter
log = LogWriter({str(tmp_path)!r}, "pair", sync=True)
audio = log.audio("pair", 1000, 2)
hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
for block in range(6):
    resource.setrlimit(resource.RLIMIT_FSIZE, ({{2: 1501, 3: 100}}.get(block, hard), hard))
    try:
        audio.write(np.datetime64(100 * block, "ms"), np.full((100, 2), block / 8))
    except OSError:
        print(block, flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (-9, ["2", "3"])
    assert (heard(tmp_path)[::100, 0] * 8).tolist() == [0, 1, 4, 5]
    assert open_log(tmp_path).audio["pair"][1].name == "pair_19700101T000000.400000Z.wav"
    LogWriter(tmp_path, "pair", resume=True).close()


def test_a_plain_folder_opens_but_not_through_a_link(tmp_path):
    folder = tmp_path / "day"
    folder.mkdir()
    for name in "DIVE1.WAV", "Boat.gpx", "Hydrophone depths.csv", "truth.csv":
        (folder / name).touch()
    log = open_log(folder)
    assert (log.gps.name, log.depths.name, log.ais) == ("Boat.gpx", "Hydrophone depths.csv", None)
    assert (log.manifest, log.audio) == ({}, {"": [folder / "DIVE1.WAV"]})
    (folder / "other.nmea").touch()
    with pytest.raises(InputError, match="several files"):
        open_log(folder)
    (tmp_path / "private").touch()
    (folder / "gps.nmea").symlink_to(tmp_path / "private")
    with pytest.raises(InputError, match="leads out"):
        open_log(folder)


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "damaged"), (json.dumps({"format_version": 2, "kind": "pair"}), "newer Seaduct")],
)
def test_a_bad_manifest_is_refused(tmp_path, text, message):
    (tmp_path / "log.json").write_text(text)
    with pytest.raises(InputError, match=message):
        open_log(tmp_path)


def test_the_stored_log_opens(tmp_path):
    zipfile.ZipFile(Path(__file__).parents[1] / "stored/1/log.zip").extractall(tmp_path)
    log = open_log(tmp_path)
    assert log.manifest["kind"] == "pair"
    assert heard(tmp_path).shape == (6000, 2)
    assert heard(tmp_path)[1000].tolist() == [0.5, 0]
    assert log.gps.read_text().startswith("$GPRMC,220300")
    assert len(log.depths.read_text().splitlines()) == 3
