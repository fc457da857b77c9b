import datetime
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyais import decode, encode_dict
from pynmeagps import NMEAMessage

from seaduct.acoustics import InputError
from seaduct.scenarios.readers import NmeaParser, Track, read_ais, read_depths, read_track
from seaduct.scenarios.readers.times import to_time
from seaduct.scenarios.readers.tracks.aivdm import decode_reports

T0 = np.datetime64("2015-05-25T23:59:58", "ns")


def after(*seconds):
    return T0 + (np.array(seconds) * 1e9).astype("timedelta64[ns]")


def sentence(body):
    return f"${body}*{reduce(int.__xor__, body.encode()):02X}"


def gga(clock, minutes=30.0, quality=1):
    return sentence(f"GPGGA,{clock},32{minutes:07.4f},N,12600.0000,E,{quality},08,1.0,3,M,,M,,")


def rmc(clock, date, status="A"):
    return sentence(f"GNRMC,{clock},{status},3230.0000,N,12600.0000,E,5,90,{date},,,A")


def report(mmsi=440000001, lat=32.5, kind="VDM", **more):
    fields = {"type": 1, "mmsi": mmsi, "lat": lat, "lon": 126.25} | more
    return encode_dict(fields, sentence_type=kind)[0]


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="log.txt"):
        (tmp_path / name).write_text("\r\n".join(lines) + "\r\n", encoding="utf-8")
        return tmp_path / name

    return save


@given(st.floats(-89, 89), st.floats(-179.9, 179.9), st.integers(0, 2_000_000_000))
def test_a_fix_that_another_library_wrote_reads_back(lat, lon, seconds):
    when = datetime.datetime(1999, 1, 1) + datetime.timedelta(seconds=seconds)
    fields = {"time": when.time(), "date": when.date(), "status": "A", "posMode": "A"}
    fix = NmeaParser().feed(NMEAMessage("GP", "RMC", 0, lat=lat, lon=lon, **fields).serialize())
    assert fix.time == np.datetime64(when)
    assert (fix.latitude, fix.longitude) == pytest.approx((lat, lon), abs=1e-6)


def test_the_parser_gives_one_fix_a_time_and_counts_what_it_cannot_use():
    parser = NmeaParser()
    lines = [gga("235958"), rmc("235958", "250515"), gga("235959"), rmc("235959", "250515")]
    lines += [gga("000000"), gga("000001", quality=0), rmc("000002", "260515", "V")]
    lines += [gga("000003").replace("32", "33", 1), gga("000004")[:30], "\xff\x00", gga("000005")]
    fixes = [fix for line in lines if (fix := parser.feed(line))]
    assert [fix.time for fix in fixes] == list(after(0, 1, 2, 7))
    assert (parser.undated, parser.garbled) == (1, 2)
    assert NmeaParser(near="2015-05-26T00:10").feed(gga("235958")).time == T0


def test_fixes_take_the_dates_around_them_across_midnight_and_days_of_silence(saved):
    lines = [gga("235958"), gga("235959"), gga("000000"), rmc("000001", "260515")]
    lines += [gga("101500"), gga("101501"), sentence("GPZDA,101502,29,05,2015,-09,00")]
    later = 3 * 86_400 + 36_902
    assert list(read_track(saved(*lines)).time) == list(after(0, 1, 2, 3, later, later + 1))


def test_a_log_without_dates_needs_one(saved):
    lines = gga("235958"), gga("000001")
    with pytest.raises(InputError, match=r"23:59:58 to 00:00:01.*no date.*--date"):
        read_track(saved(*lines))
    for track in (
        read_track(saved(*lines), date="2015-05-25"),
        read_track(saved(*lines, name="gps_20150525.nmea")),
        read_track([saved(lines[0], name="a"), saved(lines[1], name="b")], date="2015-05-25"),
        read_track(saved(*(f"2015-05-26 09:00:00,{line}" for line in lines))),  # a local clock
    ):
        assert list(track.time) == list(after(0, 3))


def test_a_track_is_not_joined_across_a_long_gap():
    seconds = np.array([0, 10, 20, 60, 70, 400, 410])
    track = Track(after(*seconds), 32 + seconds * 1e-5, np.full(7, 126))
    north, east = track.at(after(-5, 5, 40, 70, 200, 400, 410.5, 420))
    np.testing.assert_allclose((north - 32) * 1e5, [np.nan, 5, 40, 70, np.nan, 400, 410, np.nan])
    assert (np.isnan(east) == np.isnan(north)).all()
    assert np.isnan(track.at(np.datetime64("NaT"))[0])
    assert np.isfinite(Track(track.time, track.latitude, track.longitude, 400).at(after(200))).all()


def test_a_track_crosses_the_antimeridian():
    track = Track(after(0, 40), [-17, -17], [179.999, -179.999])
    np.testing.assert_allclose(track.at(after(10, 30))[1], [179.9995, -179.9995])


@pytest.mark.parametrize(
    "text",
    [
        "time,latitude,longitude|2015-05-25T23:59:58Z,32.5,-117.25|"
        "2015-05-26T00:00:08Z,32.501,-117.25",
        "Lon;Lat;Timestamp|242,75;32,501;2015-05-26 09:00:08+09:00|"
        "242,75;32,5;2015-05-26 08:59:58+09:00",
        "Date,Time,Lat,Long|25/05/2015,23:59:58,32°30'N,117°15'W|"
        "26/05/2015,00:00:08,32 30.06 N,117 15 W",
        "utc,lat,N/S,lon,E/W|1432598398,32.5,N,117.25,W|1432598408,32.501,N,117.25,W",
        "time (UTC-7),lat,lon (°W)|2015-05-25 16:59:58,32.5,117.25|"
        "2015-05-25 17:00:08,32.501,117.25",
        '<gpx><trk><trkseg><trkpt lat="32.5" lon="-117.25"><time>2015-05-26T01:59:58+02:00</time>'
        '</trkpt><trkpt lat="32.501" lon="-117.25"><time>2015-05-26T00:00:08Z</time></trkpt><trk',
    ],
)
def test_tracks_as_people_save_them(saved, text):
    track = read_track(saved(*text.split("|")))
    assert list(track.time) == list(after(0, 10))
    np.testing.assert_allclose([track.latitude, track.longitude], [[32.5, 32.501], [-117.25] * 2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,lat,lon|2015-05-25T00:00:00,126.1,32.5", "swapped"),
        ("time,lat,lon|2015-05-25T00:00:00,3230.5,12601.5", "give degrees"),
        ("time,lat,lon|12:00:00,32.5,126.1", "not a date and time"),
        ("time (local),lat,lon|2015-05-25 12:00:00,32.5,126.1", "UTC"),
        ("time,lat,lon|2015-05-25T00:00:00,32 75.0 N,126", "not a latitude"),
        ("time,x,y|2015-05-25T00:00:00,1,2", "not a track"),
        ('<gpx><rte><rtept lat="1" lon="2"/></rte></gpx>', "none has a time"),
        ("$IIHDT,,T*0C", "no GGA"),
    ],
)
def test_a_bad_track_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_track(saved(*text.split("|")))


def test_a_glitch_is_left_out(saved, caplog):
    lines = [gga(f"1200{s:02}", 45.0 if s == 4 else 30 + s / 1000) for s in range(10)]
    track = read_track(saved(*lines), "2015-05-25")
    assert len(track) == 9 and np.ptp(track.latitude) < 1e-3
    assert "1 fixes far from" in caplog.text


@pytest.mark.parametrize(
    "form",
    [
        "\\s:shore,c:1432598398*00\\{}",
        "\\c:1432598398000*00\\{}",
        "2015-05-26T08:59:58+09:00 {}",
        "25/05/2015 23:59:58;{}",
        "1432598398.0\t{}",
        "{},r003669945,1432598398",
        rmc("235958", "250515") + "\n{}",
    ],
)
def test_raw_ais_takes_its_time_from_the_logger_or_the_gps(saved, form):
    traffic = read_ais(saved(form.format(report())))
    found = traffic.mmsi, traffic.time, traffic.latitude, traffic.longitude
    assert [list(values) for values in found] == [[440000001], [T0], [32.5], [126.25]]


@given(
    st.sampled_from([1, 2, 3, 18, 19, 27]),
    st.integers(201_000_000, 775_999_999),
    st.floats(1, 90) | st.floats(-90, -1),
    st.floats(-180, 180),
)
def test_reports_decode_as_in_pyais(kind, mmsi, lat, lon):
    line = report(mmsi, lat, type=kind, lon=lon)
    ours, theirs = decode_reports([line]), decode(line)
    assert ours.mmsi.tolist() == [mmsi]
    assert [*ours.latitude, *ours.longitude] == pytest.approx([theirs.lat, theirs.lon], abs=2e-6)


def test_short_and_garbled_reports_are_counted():
    body = report()[1:-3]
    payload = body.split(",")[5]
    wrong = payload[:-1], payload[:9] + "X" + payload[10:], payload[:9] + "}" + payload[10:]
    lines = ["!" + sentence(body.replace(payload, other))[1:] for other in wrong]
    found = decode_reports([*lines, report().replace(",1,1,,A", ",1,1,,B"), report()])
    assert (found.rows.tolist(), found.garbled) == ([4], 4)


def test_sentences_are_found_among_a_receivers_binary_messages(tmp_path):
    binary = b"\xb5b\x01\x07" + bytes(60) + bytes(range(128, 256))
    lines = [rmc(clock, "250515").encode() + b"\r\n" for clock in ("235958", "235959")]
    (tmp_path / "a.ubx").write_bytes(binary + binary.join(lines))
    assert list(read_track(tmp_path / "a.ubx").time) == list(after(0, 1))


def test_a_date_puts_right_a_receiver_whose_weeks_have_rolled_over(saved):
    path = saved(rmc("235958", "091095"))
    assert list(read_track(path, date="2015-05-25").time) == [T0]
    assert str(read_track(path, date="2015-05-24").time[0]).startswith("1995-10-09")


def test_gps_sentences_overrule_a_logger_on_local_time(saved):
    lines = rmc("235958", "250515"), report(), rmc("235959", "250515")
    assert list(read_ais(saved(*(f"2015-05-26 08:59:58 {line}" for line in lines))).time) == [T0]


def test_only_vessels_with_positions_are_traffic(saved):
    lines = [report(1), report(2, type=18), report(3, lat=91), report(4, type=4)]
    lines += [report(970_010_001), report(992_351_000)]
    lines += [report(5)[:-1] + "G", report(6, kind="VDO"), "!AIVDM,1,1,,B,,0*25"]
    path = saved(*(f"1432598398 {line}" for line in lines))
    assert read_ais(path).mmsi.tolist() == [1, 2, 6]
    assert read_ais(path).own == {6}
    assert len(read_track(path)) == len(read_track(path, mmsi=2)) == 1


def test_a_depth_log_skips_gaps_and_sentinels(saved):
    rows = [(0, 10, 20), (10, "", 30), (20, 30, -9999), (30, 40, 50), (500, 1, 2), (510, 1, 2)]
    lines = [f"{after(s)[0]},{a},{b}" for s, a, b in rows]
    log = read_depths(saved("Time,Depth 1 (m),Rear depth (ft)", *lines[::-1]))
    first, second = log.at(after(10, 20, 200, 515, 700))
    np.testing.assert_allclose(first, [20, 30, np.nan, 1, np.nan])
    np.testing.assert_allclose(second / 0.3048, [30, 40, np.nan, 2, np.nan])
    with pytest.raises(InputError, match="positive down"):
        read_depths(saved("time,depth_1,depth_2", "2015-05-25T00:00:00,-60,-110"))


def test_one_time_in_any_zone():
    for value, zone in (
        ("2015-05-26 08:59:58", "Asia/Seoul"),
        ("25 May 2015 16:59:58", "UTC-7"),
        ("2015-05-25T23:59:58Z", "+09:00"),
        ("20150526T052958", "+0530"),
        (datetime.datetime(2015, 5, 25, 23, 59, 58), None),
    ):
        assert to_time(value, "start", zone) == T0
    with pytest.raises(InputError, match="not a time zone"):
        to_time("2015-05-25", "start", "Atlantis")


@pytest.mark.parametrize(
    ("name", "options", "count", "times", "ends"),
    [
        (
            "tracks/plaka.nmea",
            {"date": "2014-08-15"},
            600,
            ["2014-08-15T09:55:59", "2014-08-15T10:16:26"],
            [60 + 5.071 / 60, 23 + 32.346 / 60, 60 + 3.372 / 60, 23 + 30.442 / 60],
        ),
        (
            "tracks/gofree-merrimac.nmea",
            {},
            142,
            ["2014-04-16T19:57:19", "2014-04-16T19:59:40"],
            None,
        ),
        (
            "tracks/portland_motion.gpx",
            {},
            1200,
            ["2022-07-14T15:06:04", "2022-07-14T15:26:03"],
            [50.5713376, -2.4566172, 50.5771575, -2.4459561],
        ),
        (
            "tracks/nyharbor_2020-06-30.csv",
            {"mmsi": 367531730},
            None,
            ["2020-06-30T00:00:03", "2020-06-30T00:12:34"],
            [40.70537, -73.97442, 40.68767, -74.02804],
        ),
        (
            "swellex96/sproul_1996-05-13_S59.nmea",
            {},
            414,
            ["1996-05-13T11:30:12", "1996-05-13T13:14:57"],
            None,
        ),
    ],
)
def test_public_tracks(shared, name, options, count, times, ends):
    track = read_track(shared / "data" / name, **options)
    assert count in (None, len(track))
    assert np.datetime_as_string(track.time[[0, -1]], "s").tolist() == times
    found = np.column_stack([track.latitude, track.longitude])[[0, -1]].ravel()
    assert ends is None or found == pytest.approx(ends)


@pytest.mark.parametrize(
    ("name", "reports", "vessels", "day", "refusal"),
    [
        ("gofree-merrimac.nmea", 1322, 162, "2014-04-16", None),
        ("pyais_sample.aivdm", 758, 163, "NaT", "no times"),  # 4 more have no position
        ("nyharbor_2020-06-30.csv", 2000, 278, "2020-06-30", "278 vessels"),
        ("noaa_20230101.csv", 1000, 1000, "2023-01-11", "1,000 vessels"),
        ("aisdk_header.csv", 116, 115, "2018-06-01", "115 vessels"),
    ],
)
def test_public_ais(shared, name, reports, vessels, day, refusal):
    traffic = read_ais(shared / "data/tracks" / name)
    assert (len(traffic), len(set(traffic.mmsi))) == (reports, vessels)
    assert set(np.datetime_as_string(traffic.time, "D")) == {day}
    if refusal:
        with pytest.raises(InputError, match=refusal):
            read_track(shared / "data/tracks" / name)
