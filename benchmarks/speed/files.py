"""Scenarios, and the readers of files and recordings."""

import logging
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import xarray
from timing import call, command, duration, made, once, row, seconds

from seaduct.generate import detection_chance, ingest_job, run
from seaduct.generate.audio import Recording
from seaduct.generate.audio.levels import spectral_levels
from seaduct.generate.rehearsal.instruments import ais_sentences, gps_sentences
from seaduct.scenarios import load, readers
from seaduct.scenarios.plane import Plane
from seaduct.scenarios.transect import export

logging.disable(logging.WARNING)

RATE, FILE_SECONDS = 25_000, 60
START = np.datetime64("2015-05-25T22:00:00")
MOORING = 32.543579, 126.071721
OFF_BINS = {"signal.frequencies": np.linspace(200.37, 1000.11, 81).tolist()}


def write_cast(rows, path):
    depth = np.linspace(0, 4000, rows)
    temperature = 2 + 18 * np.exp(-depth / 500) + np.random.default_rng(0).normal(0, 0.002, rows)
    columns = {"depth": depth, "temperature": temperature, "salinity": np.full(rows, 35.0)}
    readers.write_table(path, columns)


@row("`cast`, the whole command", {"5,000 rows": 5000, "500,000 rows": 500_000})
def cast(rows):
    return command("cast", made(f"cast{rows}.csv", partial(write_cast, rows)), "--out", "out.csv")


@row("`read_cast`", {"5,000 rows": 5000, "50,000 rows": 50_000})
def read_cast(rows):
    return call(partial(readers.read_cast, made(f"cast{rows}.csv", partial(write_cast, rows))))


def write_casts(count, path):
    depth, rng = np.linspace(0, 110, 200), np.random.default_rng(0)
    speed = 1501 + 12 / (1 + np.exp((depth - rng.normal(25, 4, (count, 1))) / 6))
    readers.write_table(path, {"depth": np.tile(depth, count), "sound_speed": speed.ravel()})


@row("`load`, with the EOFs of a set of casts", {"50 casts": 50, "500 casts": 500})
def load_casts(count):
    casts = made(f"casts{count}.csv", partial(write_casts, count))
    return call(lambda: load("savex", {"ocean.bottom": 100, "ocean.casts": str(casts)}))


@row("`Scenario.draws`, for each draw", {"a level bottom": {"ocean.bottom": 100}, "a chart": {}})
def draws(overrides):
    loaded = load("savex", overrides)
    return duration(seconds(lambda: [draw.ocean for draw in loaded.draws(200)]) / 200)


def write_chart(side, path):
    north, east = (centre + (np.arange(side) - side / 2) / 1200 for centre in MOORING)
    elevation = np.add.outer(2 * np.sin(40 * north), 2 * np.cos(50 * east) - 100).astype("float32")
    if path.suffix == ".nc":
        xarray.DataArray(elevation, {"lat": north, "lon": east}, name="elevation").to_netcdf(path)
        return
    header = f"ncols {side}\nnrows {side}\nxllcenter {east[0]}\nyllcenter {north[0]}\n"
    np.savetxt(path, elevation[::-1], "%.1f", header=f"{header}cellsize {1 / 1200}", comments="")


@row("`load`, over a chart", {"netCDF, 10,000² cells": "10000.nc", "ESRI, 3,000²": "3000.asc"})
def load_chart(name):
    chart = made(f"chart{name}", partial(write_chart, int(Path(name).stem)))
    return call(lambda: load("savex", {"ocean.bottom": chart}))


@row("`scenario`, the whole command", {"`heraklion`": "heraklion", "`savex`": "savex"})
def scenario(preset):
    return command("scenario", preset)


@row("`export` for KRAKEN", {"a level bottom": {"ocean.bottom": 100}, "a chart": {}})
def export_case(overrides):
    return call(lambda: export("savex", "case.env", overrides, "kraken"))


@row("`read_env`", {"one environment": {"ocean.bottom": 100}, "101 environments": {}})
def read_case(overrides):
    export("savex", "case.env", overrides, "kraken", frequency=200)
    return call(partial(readers.read_env, "case.env"))


@row("`write_table`, then `read_table`", {"100,000 picks": 100_000, "a million": 1_000_000})
def table(rows):
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(0, 1, rows).round(7) for name in "abcde"}
    columns["time"] = START + np.arange(rows)

    def read():
        found = readers.read_table("picks.csv")
        return found.times("time"), [found.numbers(name) for name in "abcde"]

    return f"{duration(once(lambda: readers.write_table('picks.csv', columns)))}, {call(read)}"


def write_depths(rows, path):
    depth = (50 + np.sin(np.arange(rows) / 100)).round(2)
    columns = {"time": START + np.arange(rows), "depth_1": depth, "depth_2": depth + 30}
    readers.write_table(path, columns)


@row("`read_depths`, at 1 Hz", {"a day": 86_400, "ten days": 864_000})
def depths(rows):
    return call(
        partial(readers.read_depths, made(f"depths{rows}.csv", partial(write_depths, rows)))
    )


def circling(count, radius=5000.0):
    return radius * np.exp(3j * np.arange(count) / radius)


def write_track(path):
    times, places = START + np.arange(86_400), circling(86_400)
    if path.suffix == ".nmea":
        lines = gps_sentences(times, Plane(*MOORING), places, np.random.default_rng(0))
    else:
        point = '<trkpt lat="{:.7f}" lon="{:.7f}"><ele>3</ele><time>{}Z</time></trkpt>'
        points = map(point.format, *Plane(*MOORING).degrees(places), times)
        lines = "<gpx><trk><trkseg>", *points, "</trkseg></trk></gpx>"
    path.write_text("\n".join(lines))


@row("`read_track`, a day at 1 Hz", {"NMEA": "nmea", "GPX": "gpx"})
def track(suffix):
    return call(partial(readers.read_track, made(f"track.{suffix}", write_track)))


def write_ais(vessels, path):
    """Ten minutes of reports, which are given again under each later time."""
    places = [circling(600, 1000.0 + 100 * at) for at in range(vessels)]
    lines = list(ais_sentences(START + np.arange(600), Plane(*MOORING), places))
    with path.open("w") as file:
        for late in range(0, 86_400, 600):
            file.writelines(f"\\c:{int(line[3:13]) + late}{line[13:]}\n" for line in lines)


@row("`read_ais`, a day of raw reports", {"10 ships, 86,400": 10, "100 ships, 864,000": 100})
def ais(vessels):
    path = made(f"ais{vessels}.nmea", partial(write_ais, vessels))
    return duration(once(lambda: readers.read_ais(path)))


def write_cruise(channels, minutes, folder):
    """One file of noise, linked under each later name, and a track."""
    folder.mkdir()
    stamps = (START + FILE_SECONDS * np.arange(minutes)).tolist()
    first, *later = (folder / f"vla1_{stamp:%Y%m%dT%H%M%SZ}.wav" for stamp in stamps)
    rng = np.random.default_rng(0)
    with soundfile.SoundFile(first, "w", RATE, channels, "PCM_24") as file:
        for _ in range(FILE_SECONDS):
            file.write(0.02 * rng.standard_normal((RATE, channels), np.float32))
    for path in later:
        path.hardlink_to(first)
    fixes = FILE_SECONDS * minutes + 1
    north, east = Plane(*MOORING).degrees(circling(fixes))
    columns = {"time": START + np.arange(fixes), "latitude": north, "longitude": east}
    readers.write_table(folder / "track.csv", columns)


def sound(channels, minutes):
    return made(f"sound{channels}x{minutes}", partial(write_cruise, channels, minutes))


@row("`Recording`, opened", {"20 files": 20, "1,440 files": 1440})
def open_recording(minutes):
    return call(partial(Recording, sound(16, minutes)))


@row("`spectral_levels`, at 25 kHz", {"one of 16 channels": 16, "a lone channel": 1})
def levels(channels):
    recording = Recording(sound(channels, 20))
    return f"{recording.duration / seconds(partial(spectral_levels, recording)):,.0f}× real time"


@row("`ingest`, the whole command", {"20 minutes": 20, "a day": 1440})
def ingest_command(minutes):
    return command("ingest", "savex", sound(16, minutes), "--out", "out.zarr")


def ingested(channels, minutes, step, overrides):
    """Seconds of 24-bit sound at 25 kHz for each second on one core, with labels from a chart."""
    folder = sound(channels, minutes)
    overrides = overrides | {"array.depths": np.linspace(24, 80, channels).tolist()}

    def work():
        shutil.rmtree("out.zarr", ignore_errors=True)
        job = ingest_job("savex", folder, step=step, overrides=overrides)
        run(job, "out.zarr", workers=1, progress=False)

    return f"{FILE_SECONDS * minutes / min(once(work) for _ in range(2)):,.0f}× real time"


@row("`ingest`, two hours at 25 kHz", {"16 channels": 16, "64 channels": 64})
def ingest(channels):
    return ingested(channels, 120, 10, {})


@row("`ingest --step 1`, 16 channels", {"on the FFT's bins": {}, "between them": OFF_BINS})
def ingest_every_second(overrides):
    return ingested(16, 20, 1, overrides)


@row("`record savex`, 5 minutes", {"a level bottom": "ocean.bottom=100", "a chart": "version=1"})
def record_arrays(setting):
    return command("record", "savex", "--set", setting, "--out", "log")


@row("`record palaiochora`, 5 minutes", {"a pinger": 0, "two whales": 2})
def record_pair(whales):
    return command("record", "palaiochora", "--whales", whales, "--out", "log")


@row("`detection_chance`", {"10 draws": 10, "100 draws": 100})
def detection(samples):
    detection_chance("palaiochora", samples=1)
    return duration(once(lambda: detection_chance("palaiochora", samples=samples)))
