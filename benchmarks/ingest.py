"""Time `ingest` on one core, and show that its memory doesn't grow with the recording.

    python benchmarks/ingest.py [MINUTES]

It writes 16 channels of noise at 25 kHz to a temporary folder (72 MB a minute, 2 minutes by
default), and links that file under later names to make longer recordings. Each case has a track
at 1 Hz and is labelled on the SAVEX preset's chart. Times are this process's CPU time with the
files in the page cache, from loading the scenario to the finished store.
"""

import logging
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from seaduct.generate import ingest_job, run
from seaduct.scenarios.readers import write_table

RATE, CHANNELS = 25_000, 16
START = np.datetime64("2015-05-25T22:00:00")
OFF_BINS = {"signal.frequencies": np.linspace(200.37, 1000.11, 81).tolist()}
EIGHT = {"array.depths": list(range(24, 80, 7))}
CASES = [
    # name, file, hours, options
    ("16-bit WAV", "PCM_16.wav", 2, {}),
    ("24-bit WAV", "PCM_24.wav", 2, {}),
    ("24-bit FLAC, 8 channels", "PCM_24.flac", 1, {"overrides": EIGHT}),
    ("24-bit WAV, frequencies off the bins", "PCM_24.wav", 2, {"overrides": OFF_BINS}),
    ("16-bit WAV, step 1 s", "PCM_16.wav", 1 / 3, {"step": 1}),
    ("24-bit WAV, step 1 s", "PCM_24.wav", 1 / 3, {"step": 1}),
    ("24-bit WAV, step 1 s, off the bins", "PCM_24.wav", 1 / 3, {"step": 1, "overrides": OFF_BINS}),
]


def write_noise(path, seconds):
    channels = 8 if path.suffix == ".flac" else CHANNELS  # FLAC holds no more
    rng = np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", RATE, channels, path.stem) as file:
        for _ in range(seconds):
            file.write(0.02 * rng.standard_normal((RATE, channels), np.float32))


def cruise(root, name, seconds, hours):
    """A folder that holds `hours` of sound and a track, and the seconds of that sound."""
    if not (root / name).exists():
        write_noise(root / name, seconds)
    folder, count = Path(tempfile.mkdtemp(dir=root)), max(round(3600 * hours / seconds), 1)
    for at in range(count):
        stamp = (START + at * seconds).item().strftime("%Y%m%dT%H%M%SZ")
        (folder / f"vla1_{stamp}{Path(name).suffix}").hardlink_to(root / name)
    elapsed = np.arange(count * seconds + 1)
    place = {"latitude": 32.57 + 0 * elapsed, "longitude": 126.07 + 0.05 * np.sin(elapsed / 900)}
    write_table(folder / "track.csv", {"time": START + elapsed, **place})
    return folder, count * seconds


def ingest(folder, **options):
    began = time.process_time()
    run(ingest_job("savex", folder, **options), folder / "out.zarr", workers=1, progress=False)
    return time.process_time() - began


def main(minutes=2.0):
    logging.disable(logging.WARNING)
    seconds = round(60 * minutes)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        root = Path(name)
        ingest(cruise(root, "PCM_24.wav", seconds, 0)[0])  # imports
        for title, file, hours, options in CASES:
            folder, length = cruise(root, file, seconds, hours)
            print(f"{title:40}{length / ingest(folder, **options):8,.0f}× real time", flush=True)
        for hours in 0.5, 5:
            folder, _ = cruise(root, "PCM_24.wav", seconds, hours)
            tracemalloc.start()
            ingest(folder)
            print(f"peak memory for {hours:g} h: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
