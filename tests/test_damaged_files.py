"""Every reader gives a result or an InputError, and soon, for files that were damaged at random.

Set SEADUCT_MUTATIONS to try more than a few of each.
"""

import os
import random
import re
import struct
import time

import numpy as np
import pytest
import soundfile
import xarray
from pyais import encode_dict

from seaduct.acoustics import InputError
from seaduct.generate.audio import Recording
from seaduct.generate.covariance import read_covariances
from seaduct.scenarios import load, readers
from seaduct.scenarios.printing import scenario_text
from seaduct.scenarios.transect import export

MUTATIONS = int(os.environ.get("SEADUCT_MUTATIONS", 12))
ODD = [
    b"",
    b"0",
    b"-1",
    b"-0",
    b"1e308",
    b"1e-320",
    b"1e999",
    b"nan",
    b"inf",
    b"9" * 12,
    b"9" * 5000,
]
ODD += [
    b"2147483648",
    b"1000000",
    b"1,5",
    b"1.2.3",
    b"x",
    b"'",
    b'"',
    b"/",
    b"\xc2\xb2",
    b"[",
    b"{",
]
TOKEN = re.compile(rb"[-+]?[\d.]+|[A-Za-z]+")


def mutated(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = int(len(content) * rng.random() ** rng.choice([1, 4]))  # headers most of all
        lines, kind = content.split(b"\n"), rng.randrange(10)
        row = content.count(b"\n", 0, at)
        if kind < 4 and (token := TOKEN.search(content, at)):
            content = content[: token.start()] + rng.choice(ODD) + content[token.end() :]
        elif kind < 5:
            content = content[:at] + rng.randbytes(1) + content[at + 1 :]
        elif kind == 5:
            content = content[:at] + rng.choice([b"\0", b"\xff"]) * 4 + content[at + 4 :]
        elif kind == 6:
            content = content[:at] + content[at + rng.choice([1, 9, len(content)]) :]
        elif kind == 7:
            piece = content[at : at + rng.choice([1, 1, 2, 5])]
            content = content[:at] + piece * 4000 + content[at:]
        else:
            lines[row : row + 1] = rng.choices(lines, k=rng.choice([0, 1, 3]))
            content = b"\n".join(lines)
    return content


def survives(read, path, content):
    path.write_bytes(content)
    for seed in range(-1, MUTATIONS):
        path.write_bytes(
            mutated(content, random.Random(f"{path.name} {seed}")) if seed >= 0 else content
        )
        began = time.process_time()
        try:
            read(path)
        except InputError as error:
            assert seed >= 0, error
            assert "\n" not in str(error) and len(str(error)) < 1000, (seed, str(error)[:300])
        assert seed < 0 or time.process_time() - began < 5, seed  # a hang, not a speed


def read_sound(path):
    for _ in Recording(path).blocks(4096):
        pass


def read_columns(path):
    table = readers.read_table(path)
    table.times("time"), table.numbers("lat"), table.text("name")


def read_case(path):
    readers.read_env(path.with_suffix(".env"))


def rows(header, form, count=12):
    return header + "".join(form.format(at, 1500 - at / 7) for at in range(10, 10 + count))


AIS = encode_dict({"type": 1, "mmsi": 440000001, "lat": 32.5, "lon": 126.25}, sentence_type="VDM")
TABLE = rows("Log\ntime,lat,lon,name\n", '2015-05-25T22:03:{0}Z,32.5{0:04},126.1,"a, b"\n')
TEXTS = {
    "table.csv": (read_columns, TABLE),
    "track.csv": (
        readers.read_track,
        rows("date;time;lat;lon\n", "25/05/2015;22:03:{0};32 30,0{0} N;126,1\n"),
    ),
    "track.gpx": (
        readers.read_track,
        rows(
            "<gpx><trk><trkseg>\n",
            '<trkpt lat="32.5" lon="1"><time>2015-05-25T22:03:{0}+01:00</time></trkpt>\n',
        )
        + "</trkseg></trk></gpx>",
    ),
    "gps.nmea": (
        readers.read_track,
        rows(
            "$GPZDA,220300,25,05,2015,,\n",
            "$GPGGA,2203{0},3230.0{0},N,12600.0,E,1,8\n$GPRMC,2203{0},A,3230.0{0},N,12600.0,E,5,9,250515\n",
        ),
    ),
    "ais.nmea": (
        readers.read_ais,
        rows("", f"\\c:14325983{{0}}*00\\{AIS[0]}\n25/05/2015 22:03:{{0}} {AIS[0]}\n"),
    ),
    "ais.csv": (readers.read_ais, rows("MMSI,time,LAT,LON\n", "44000{0},14325983{0},32.5,126.1\n")),
    "depths.csv": (
        readers.read_depths,
        rows("time,depth_1,depth_2\n", "2015-05-25 22:03:{0},{0},{1:.1f}\n"),
    ),
    "cast.txt": (readers.read_cast, rows("Depth (m)  Speed (m/s)\n", "{0}  {1:.2f}\n", 30)),
    "cast.aml": (
        readers.read_cast,
        rows(
            "Latitude=43.1\n[MeasurementMetadata]\nColumns=Depth,SV\nUnits=m,m/s\n"
            "[MeasurementData]\n",
            "{0},{1:.2f}\n",
        ),
    ),
    "cast.m1": (
        readers.read_cast,
        rows(
            "<END_OF_HEADER>\nPress, SV\ndbar, m/s\n" + "1, 1505\n5, 1510\n3, 1507\n1, 2\n\n" * 2,
            "{0}, {1:.2f}\n",
        ),
    ),
    "cast.tob": (
        readers.read_cast,
        rows("; Datasets Press SOUND\n; [dbar] [ m/s]\n;\n", "1{0} {0} {1:.2f}\n"),
    ),
    "cast.svp": (
        readers.read_cast,
        rows("[SVP_VERSION_2]\nSection 2015-145 22:03 32:30:00 126:00:00\n", "{0} {1:.2f}\n"),
    ),
    "chart.asc": (
        readers.read_chart,
        rows(
            "ncols 3\nnrows 12\nxllcorner 126\nyllcorner 32\ncellsize 0.01\n",
            "-{0} -{1:.0f} -9999\n",
        ),
    ),
    "slope.bty": (readers.read_bty, rows("'L'\n12\n", "{0} {1:.1f}\n")),
    "matrix.in": (
        read_covariances,
        "title\n170\n2\n10\n20\n1 1 (1,0)\n1 2 (0,0.5)\n2 1 (0,-0.5)\n2 2 (1,0)\n",
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(tmp_path, name):
    survives(TEXTS[name][0], tmp_path / name, TEXTS[name][1].encode())


@pytest.mark.parametrize("preset", ["savex", "heraklion"])
def test_scenarios(tmp_path, preset):
    text = scenario_text(preset, {"ocean.bottom": 100} if preset == "savex" else None)
    survives(load, tmp_path / f"{preset}.toml", re.sub("#.*", "", text).encode())


@pytest.mark.parametrize("suffix", [".env", ".flp"])
def test_toolbox_files(tmp_path, suffix):
    export("savex", tmp_path / "case.env", {"ocean.bottom": 100}, frequency=200)
    path = tmp_path / f"case{suffix}"
    survives(read_case, path, path.read_bytes())


def test_netcdf_charts(tmp_path):
    axes = {"lat": [32.0, 32.1, 32.2], "lon": [126.0, 126.1]}
    chart = xarray.Dataset(
        {"depth": (("lat", "lon"), np.full((3, 2), 100.0), {"units": "m"})}, axes
    )
    survives(readers.read_chart, tmp_path / "chart.nc", bytes(chart.to_netcdf(engine="scipy")))


@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64", "FLAC"])
def test_sound_files(tmp_path, form):
    path = tmp_path / f"{form}.wav"
    samples = np.random.default_rng(0).uniform(-1, 1, (5000 if form == "FLAC" else 40, 2))
    soundfile.write(path, samples, 8000, "PCM_24", format=form)
    origin = bytes(320) + b"2015-05-2522:03:00" + struct.pack("<Q", 79_380 * 8000)
    survives(
        read_sound, path, path.read_bytes() + b"bext" + struct.pack("<I", len(origin)) + origin
    )


def plain_wave(path):
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (40, 2)), 8000, "PCM_16")
    return path.read_bytes()


def test_harp_files(tmp_path):
    plain, table = plain_wave(path := tmp_path / "a.x.wav"), struct.pack("<B35xH18x", 1, 2)
    for run in 0, 1:
        table += struct.pack("<6BH4I8x", 15, 5, 25, 22, 3, run, 0, 172 + 80 * run, 80, 0, 8000)
    survives(read_sound, path, plain[:36] + b"harp" + struct.pack("<I", 120) + table + plain[36:])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (b"guan", b"GUANO|Version: 1.0\nTimestamp: 2015-05-25T15:03:00.25-07:00\nTE: 1\n"),
        (b"LIST", b"INFOICMT\x36\0\0\0Recorded at 23:03:00 25/05/2015 (UTC+1) by AudioMoth\0\0"),
    ],
    ids=["GUANO", "AudioMoth"],
)
def test_recorders_notes(tmp_path, name, text):
    plain = plain_wave(tmp_path / "a.wav")

    def read(path):
        note = path.read_bytes()
        (tmp_path / "a.wav").write_bytes(plain + name + struct.pack("<I", len(note)) + note)
        assert Recording(tmp_path / "a.wav").duration

    survives(read, tmp_path / name.decode(), text)


@pytest.mark.parametrize("start", ["2015-05-25 22:03:00 GMT+00:00", "25/05/2015 22:03:00"])
def test_soundtrap_logs(tmp_path, start):
    plain_wave(sound := tmp_path / "67416073.150525220300.wav")
    log = f'<X SamplingStartTimeUTC="{start}"/>\n<X SamplingStartTimeSubS="62500 us"/>'
    survives(lambda _: read_sound(sound), sound.with_suffix(".log.xml"), log.encode())


@pytest.mark.parametrize(
    "name",
    [
        "profiles/060130_20150904_1159.rsk",
        "profiles/sta0860.cnv",
        "profiles/11E101663_20120821_122817.csv",
        "profiles/20120321_224205.asvp",
        "profiles/EX1105_XBT40_110902.EDF",
        "profiles/FILE2.000",
        "profiles/V000056.TXT",
        "profiles/VL_68630_190312155825.vp2",
        "toolbox/MunkB_ray.env",
    ],
)
def test_public_casts(tmp_path, shared, name):
    survives(
        readers.read_cast, tmp_path / name.split("/")[1], (shared / "data" / name).read_bytes()
    )
