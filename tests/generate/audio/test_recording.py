import itertools
import struct

import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from seaduct.acoustics import InputError
from seaduct.generate.audio import Recording
from seaduct.generate.audio.levels import spectral_levels

RATE = 8000
T0 = np.datetime64("2015-05-25T22:03:00", "ns")
NOISE = np.random.default_rng(0).uniform(-0.9, 0.9, (10 * RATE, 3))


@pytest.fixture
def saved(tmp_path):
    def save(name, seconds=2.0, subtype="PCM_16", chunk=None, **options):
        path = tmp_path / name
        soundfile.write(path, NOISE[: round(seconds * RATE)], RATE, subtype, **options)
        if chunk:
            content = chunk[1] + b"\0" * (len(chunk[1]) % 2)
            body = path.read_bytes()[8:] + chunk[0] + struct.pack("<I", len(content)) + content
            path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
        return path

    return save


def whole(recording, frames=3001):
    return np.concatenate([block for _, block in recording.blocks(frames)])


def spans(recording):
    return [((s.start - T0) / np.timedelta64(1, "s"), s.frames / RATE) for s in recording.stretches]


def bext(date, clock, count=0):
    return b"bext", (bytes(320) + f"{date}{clock}".encode() + struct.pack("<Q", count)).ljust(602)


def comment(text):
    return b"LIST", b"INFOICMT" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


@pytest.mark.parametrize(
    ("form", "subtype"),
    [("WAV", kind) for kind in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")]
    + [(form, "PCM_24") for form in ("WAVEX", "RF64", "FLAC", "W64", "AIFF")],
)
def test_samples_are_those_of_libsndfile(saved, form, subtype):
    path = saved("a.wav", 4, subtype, format=form)
    assert np.array_equal(whole(Recording(path), 30_001), soundfile.read(path, dtype="float32")[0])


@pytest.mark.parametrize("form", ["WAV", "RF64", "FLAC"])
def test_a_truncated_file_keeps_its_good_part(saved, caplog, form):
    path = saved("a.wav", 10, format=form)
    truth = soundfile.read(path, dtype="float32")[0]
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10 + 1])
    kept = whole(Recording(path))
    assert 5.4 * RATE < len(kept) <= 6 * RATE
    assert np.array_equal(kept, truth[: len(kept)])
    assert "is truncated: its header says 10.00 s" in caplog.text


@pytest.mark.parametrize("size", [0, 6000, 0xFFFFFFFF])
def test_a_header_that_was_never_finished_loses_nothing(saved, caplog, size):
    path = saved("a.wav")
    content, truth = bytearray(path.read_bytes()), soundfile.read(path, dtype="float32")[0]
    content[4:8] = content[40:44] = struct.pack("<I", size)
    path.write_bytes(content + b"\1\2\3")
    assert np.array_equal(whole(Recording(path)), truth)
    assert "unfinished header" in caplog.text


def test_a_flac_file_without_a_length_is_measured(saved, caplog):
    path = saved("a.flac", 10)
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    path.write_bytes(content)
    assert len(whole(Recording(path))) >= 10 * RATE - 1
    assert "unfinished header" in caplog.text


@pytest.mark.parametrize(
    ("name", "chunk", "options"),
    [
        ("vla1_20150525T220300.000000Z.wav", None, {"zone": "+09:00"}),
        ("AMAR613.1.20150525T220300Z.wav", None, {}),
        ("S4A01234_0+1_20150525$220300.wav", None, {}),
        ("site 2015-05-26_07-03-00.wav", None, {"zone": "Asia/Seoul"}),
        ("PAM_20150525_220300_000.wav", None, {}),
        ("67416073.150525220300.wav", None, {}),
        ("67416073.150525220300.d24.wav", None, {}),
        ("vla_20150525T150300-0700.wav", None, {}),
        ("vla_20150525_220300-0700.wav", None, {}),
        ("vla_20150526_070300_UTC+9.wav", None, {}),
        ("a.wav", (b"guan", b"GUANO|Version:1.0\n  Timestamp : 2015-05-25 15:03:00-7:00\0"), {}),
        ("a.wav", comment("Recorded at 21:33:00 25/05/2015 (UTC-0:30) by AudioMoth"), {}),
        ("J15145_2203_x.wav", None, {"pattern": "%y%j_%H%M"}),
        ("a.wav", None, {"start": "2015-05-26T07:03:00+09:00"}),
        ("a.wav", bext("2015-05-25", "22:03:00"), {}),
        ("a.wav", bext("2015:05:25", "22.03.01", 79_380 * RATE), {}),
        ("a.wav", bext("2015-05-25", "00:00:00", 79_380 * RATE), {}),
        ("a.wav", (b"guan", b"GUANO|Version: 1.0\nTimestamp: 2015-05-25T15:03:00-07:00\n"), {}),
        (
            "20150525_230300.WAV",
            comment("Recorded at 23:03:00 25/05/2015 (UTC+1) by AudioMoth"),
            {},
        ),
    ],
)
def test_start_times(saved, name, chunk, options):
    assert spans(Recording(saved(name, chunk=chunk, format="WAV"), **options)) == [(0, 2)]


@pytest.mark.parametrize(
    "written",
    [
        "2015-05-06T22:03:00",
        "06/05/2015 22:03:00",
        "5/6/2015 10:03:00 PM",
        "2015-05-06 22:03:00 GMT",
        "2015-05-07 07:03:00 GMT+09:00",
    ],
)
def test_a_soundtrap_log_gives_utc_for_a_local_name(saved, written):
    path = saved("67416073.150507070300.wav")
    path.with_suffix(".log.xml").write_text(
        f'<X SamplingStartTimeUTC="{written}"/><X SamplingStartTimeSubS="62500 us"/>'
    )
    assert Recording(path).start == np.datetime64("2015-05-06T22:03:00.0625")


def test_a_soundtrap_log_that_pamguard_wrote_in_local_time_needs_its_zone(saved):
    path = saved("67416073.150526070300.wav")
    path.with_suffix(".log.xml").write_text('<X SamplingStartTimeUTC="2015-05-26 07:03:00 KST"/>')
    with pytest.raises(InputError, match=r"in KST.*--zone"):
        Recording(path)
    assert spans(Recording(path, zone="Asia/Seoul")) == [(0, 2)]


def test_pamguards_milliseconds_count_under_any_prefix_but_a_counter_breaks_nothing(saved):
    assert spans(Recording(saved("Tow_20150525_220300_750.wav"))) == [(0.75, 2)]
    counted = [saved(f"x_20150525_22030{2 * at}_00{3 * at}.wav") for at in range(3)]
    assert spans(Recording(counted)) == [(0, 6)]


def test_long_files_of_a_recorder_whose_samples_run_fast_are_one_recording(tmp_path):
    for hour in 0, 6:
        soundfile.write(tmp_path / f"20150525_0{hour}0000.wav", np.ones(216_028), 10)
    assert (Recording(tmp_path).duration, len(Recording(tmp_path).stretches)) == (43_202.7, 2)


@pytest.mark.parametrize("version", [1, 2])
def test_a_harps_pauses_inside_one_file_are_gaps(saved, version):
    path, extra = saved("site.x.wav", 3), bytes(12 * (version - 1))
    plain, truth = path.read_bytes(), soundfile.read(path, dtype="float32")[0]
    table = bytes([version]) + bytes(35) + struct.pack("<H", 3) + bytes(18) + extra
    for run, (second, ticks) in enumerate([(0, 0), (1, 0), (30, 250)]):
        place = 44 + 8 + 56 + 3 * 32 + 4 * len(extra) + run * 6 * RATE, 6 * RATE
        table += struct.pack("<6BH4I8x", 15, 5, 25, 22, 3, second, ticks, *place, 0, RATE) + extra
    form = plain[:24] + struct.pack("<I", 44_100) + plain[28:36]
    path.write_bytes(form + b"harp" + struct.pack("<I", len(table)) + table + plain[36:])
    recording = Recording(path)
    assert (spans(recording), recording.paths) == ([(0, 2), (30.25, 1)], [path])
    assert np.array_equal(whole(recording), truth)


@pytest.mark.parametrize(
    ("name", "chunk", "cause"),
    [
        ("20150525_220300T.WAV", comment("Recorded by AudioMoth"), "quiet parts cut out"),
        ("a.wav", (b"guan", b"GUANO|Version: 1.0\nTE: 10\n"), "slowed 10 times"),
    ],
)
def test_sound_that_does_not_keep_time_is_refused(saved, name, chunk, cause):
    with pytest.raises(InputError, match=cause):
        Recording(saved(name, chunk=chunk, format="WAV"))


def test_a_chunk_may_have_any_printable_name(saved):
    path = saved("a.wav")
    plain = path.read_bytes()
    path.write_bytes(plain[:36] + b"1-x!\2\0\0\0ab" + plain[36:])
    assert Recording(path).duration == 2


def test_metadata_and_a_name_that_disagree_are_refused(saved):
    path = saved("20150525_220300.wav", chunk=bext("2016-01-01", "10:00:00"))
    with pytest.raises(InputError, match=r"by its metadata.*by its name"):
        Recording(path)
    assert Recording(path, pattern="%Y%m%d_%H%M%S").start == Recording(path, T0).start == T0


def test_files_join_within_their_stamps_precision_and_gaps_stay(saved, tmp_path, caplog):
    for name in "z_20150525_220300", "y_20150525_220302", "x_20150525_220305", "w_20150526_000000":
        saved(f"{name}.wav", 2.5)
    (tmp_path / "w_20150526_000003.wav").touch()
    recording = Recording(tmp_path)
    assert spans(recording) == [(0, 7.5), (7020, 2.5)]
    assert "is empty, so it is left out" in caplog.text
    times = [(time - T0) / np.timedelta64(1, "s") for time, _ in recording.blocks(4 * RATE)]
    assert times == [0, 4, 7020]
    ((time, part),) = recording.blocks(RATE, "2015-05-25T22:03:02.25", "2015-05-25T22:03:03")
    assert time == T0 + np.timedelta64(2250, "ms")
    assert np.array_equal(part, whole(recording)[18_000:24_000])
    assert spans(Recording(tmp_path, "2015-05-25T22:03:10")) == [(10, 7.5), (7030, 2.5)]


def test_a_drifting_clock_never_turns_time_back(saved):
    recording = Recording([saved(f"20150525_2203{4 * at:02}.wav", 4.4) for at in range(6)])
    pieces = spans(recording)
    assert all(a + n < b for (a, n), (b, _) in itertools.pairwise(pieces))
    assert abs(sum(pieces[-1]) - 24.4) < 1


def test_files_without_times_follow_in_natural_order(saved, tmp_path):
    saved("part10.wav"), saved("part9.wav")
    recording = Recording(tmp_path)
    assert [path.stem for path in recording.paths] == ["part9", "part10"]
    assert not recording.dated
    assert spans(Recording(tmp_path, T0)) == [(0, 4)]


def test_files_that_do_not_make_one_recording_are_refused(saved, tmp_path):
    first = saved("a_20150525_220300.wav", 8)
    soundfile.write(tmp_path / "mono.wav", NOISE[:, 0], RATE)
    (tmp_path / "notes.txt").write_text("calm sea")
    for other, cause in (
        (saved("b_20150525_220303.wav"), "overlap by 5.0 s"),
        (saved("c.wav"), "has no start time"),
        (tmp_path / "mono.wav", "has 1 channel"),
        (tmp_path / "notes.txt", "can't be read as WAV"),
        (tmp_path / "lost.wav", "doesn't exist"),
        (first, "twice"),
    ):
        with pytest.raises(InputError, match=cause):
            Recording([first, other])


def test_levels_are_those_of_welch_and_of_gaussian_noise(saved):
    paths = [saved(f"20150525_2203{at}.wav", 10, "FLOAT") for at in ("00", "30")]
    levels = spectral_levels(Recording(paths), channel=2, resolution=20)
    frequency, power = welch(NOISE[:, 1], RATE, nperseg=400)
    np.testing.assert_allclose(levels.frequency, frequency[1:-1])
    np.testing.assert_allclose(levels.mean, 10 * np.log10(power[1:-1]), atol=1e-3)
    np.testing.assert_allclose(levels.density.sum(axis=1) * np.diff(levels.edges)[0], 1)
    # Power in a bin is exponential, so its median is ln 2 times its mean.
    assert np.mean(levels.percentile(50) - levels.mean) == pytest.approx(-1.59, abs=0.05)
    assert np.isnan(levels.spectrogram[:, 0]).mean() == pytest.approx(0.5, abs=0.01)
