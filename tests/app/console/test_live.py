import errno
import io
import os
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from seaduct.acoustics import InputError
from seaduct.app.console.ports import Port
from seaduct.app.console.sentences import fields_of, hydrophone_depths
from seaduct.generate import appending
from seaduct.generate.audio import Recording
from seaduct.localize import pick
from seaduct.scenarios.readers import read_ais, read_depths, read_track

RATE = 48_000
AIS = b"!AIVDM,1,1,,B,15M67FC000G?ufbE`FepT@3n00Sa,0*5C\r\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal or SIGKILL")


def grow(path, samples):
    """Add to a 16-bit WAV file whose header, like a running recorder's, says that it is empty."""
    if not path.exists():
        form = struct.pack("<IHHIIHH", 16, 1, 2, RATE, 4 * RATE, 4, 16)
        path.write_bytes(b"RIFF\0\0\0\0WAVEfmt " + form + b"data\0\0\0\0")
    with path.open("ab") as file:
        file.write(np.rint(samples * 2**15).astype("<i2").tobytes())


def logged(folder):
    recording = Recording(folder)
    return recording, np.concatenate([block for _, block in recording.blocks(10**6)])


def frames_in(folder):
    return sum((path.stat().st_size - 44) // 4 for path in folder.glob("*.wav"))


def fix(kit, step):
    clock = time.strftime("%H%M%S", time.gmtime(8 * 3600 + step))
    return kit.sentence(f"GPRMC,{clock},A,35{8 + step / 500:07.4f},N,02336.0000,E,4,0,060615,,,A")


@posix
def test_every_kind_of_port_is_recorded_and_comes_back(start, kit, samples, scenario, tmp_path):
    import pty

    def plug():
        ends = pty.openpty()
        (tmp_path / "tty").unlink(missing_ok=True)
        (tmp_path / "tty").symlink_to(os.ttyname(ends[1]))
        return ends

    out, audio, udp = tmp_path / "log", tmp_path / "in.wav", kit.free_port(socket.SOCK_DGRAM)
    terminal, server = plug(), socket.create_server(("127.0.0.1", 0))
    tcp, sender = server.getsockname()[1], socket.socket(type=socket.SOCK_DGRAM)
    client = start(
        out=out,
        audio=audio,
        nmea=[f"udp:{udp}"],
        front_depth=f"{tmp_path}/tty@9600",
        rear_depth=f"tcp://127.0.0.1:{tcp}",
    )
    link, began = server.accept()[0], time.monotonic()

    def send(*more):
        step = int(time.monotonic() - began)
        for data in fix(kit, step), kit.sentence("SDDPT,1500.0,0.0"), *more:
            sender.sendto(data, ("127.0.0.1", udp))

    def send_all():
        send()
        os.write(terminal[0], kit.sentence("YXDPT,59.5,0.0"))
        line = kit.sentence("YXDBS,359.3,f,109.5,M,59.9,F")
        link.sendall(line[:9])
        link.sendall(line[9:])

    def sound(view):
        return (view["GPS"], view["Depth 1"], view["Depth 2"]) == (
            "ok: fix",
            "ok: 59.5 m",
            "ok: 109.5 m",
        )

    view = client.until(lambda view: sound(view) and view["Audio"].startswith("bad"), send_all)
    assert abs(view["now"] - (1433577600 + time.monotonic() - began)) < 5  # GPS's time
    grow(audio, samples[: 6 * RATE])
    view = client.until(lambda view: view["count"] >= 4, send_all)
    assert view["boat"]["place"] == pytest.approx([35.1333, 23.6], abs=0.01)

    send(b"\xff\xfe<b>noise\r\n", fix(kit, 1).replace(b"N,", b"S,"), b"x" * 5000 + b"\n", AIS)
    client.until(lambda view: view[f"UDP {udp}"] == "warn: 3 garbled", send_all)
    for end in terminal:
        os.close(end)
    link.close()
    server.close()
    lost = client.until(lambda v: "lost" in v["tty"] and "lost" in v[f"TCP {tcp}"], send)
    assert lost["GPS"].endswith("fix") or "clock" in lost["GPS"]
    terminal, server = plug(), socket.create_server(("127.0.0.1", tcp))
    link = server.accept()[0]
    client.until(lambda view: view["tty"] == view[f"TCP {tcp}"] == "ok: receiving", send_all)
    grow(audio, samples[6 * RATE :])
    client.until(lambda view: frames_in(out) == len(samples) and view["count"] >= 10, send_all)
    live = pd.read_csv(io.BytesIO(client.fetch("export/picks.csv")))
    client.console.close()
    for one in link, server, sender:
        one.close()

    assert np.abs(logged(out)[1] - samples).max() <= 2**-16
    assert (read_track(out / "gps.nmea").latitude > 35).all()
    depths = read_depths(out / "depths.csv")
    assert (np.nanmax(depths.depth_1), np.nanmax(depths.depth_2)) == (59.5, 109.5)
    assert not np.isnat(read_ais(out / "ais.nmea").time).any()
    assert r"\xff\xfe<b>noise" in (out / "other.txt").read_text()
    assert np.isin(live.tau_21, pick(scenario, out).tau_21.round(7)).mean() > 0.8


@posix
def test_a_killed_console_loses_nothing_and_a_restart_carries_on(start, samples, tmp_path):
    out, audio = tmp_path / "log", tmp_path / "in.wav"
    command = [sys.executable, "-c", "from seaduct.app.cli import main; main()", "console"]
    command += ["palaiochora", "--audio", audio, "--out", out, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().startswith(b"http://127.0.0.1:")
            grow(audio, samples[:RATE])
            while frames_in(out) < RATE and process.poll() is None:
                time.sleep(0.05)
            for piece in np.split(samples[RATE : 3 * RATE], 20):
                grow(audio, piece)
                time.sleep(0.1)
        finally:
            process.kill()
    assert 2 * RATE <= len(logged(out)[1]) <= 3 * RATE

    grow(audio, samples[3 * RATE : 8 * RATE])
    client = start(out=out, audio=audio)
    client.until(lambda view: frames_in(out) == 8 * RATE and view["count"])
    client.console.close()
    recording, heard = logged(out)
    assert (len(recording.paths), len(recording.stretches)) == (2, 1)
    assert np.abs(heard - samples[: 8 * RATE]).max() <= 2**-16
    assert start(out).ended()["count"] >= 5


def test_tracking_goes_on_over_a_full_disk(start, samples, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = tmp_path / "recorder"
    folder.mkdir()
    grow(folder / "part_9.wav", samples[:RATE])
    client = start(out=tmp_path / "log", audio=folder)
    client.until(lambda view: frames_in(tmp_path / "log") == RATE)
    with monkeypatch.context() as patch:
        patch.setattr(appending, "_encoded", full)
        grow(folder / "part_9.wav", samples[RATE : 9 * RATE])
        view = client.until(lambda view: view["count"] >= 5 and view["Audio"].startswith("bad"))
        assert view["Log"] == "bad: NOT RECORDING: No space left on device"
        assert client.get("wave")["channels"]
    grow(folder / "part_10.wav", samples[9 * RATE :])
    client.until(lambda later: later["count"] > view["count"] and later["Log"].startswith("warn"))
    client.until(lambda view: frames_in(tmp_path / "log") == len(samples) - 8 * RATE)
    assert len(Recording(tmp_path / "log").stretches) == 2


def test_a_sound_device_is_opened_again_when_it_stalls(start, samples, tmp_path, monkeypatch):
    pieces = [samples[: 6 * RATE], samples[6 * RATE : 8 * RATE]]

    class Stream:
        def __init__(self, callback, blocksize, samplerate, channels, device, **_):
            assert (samplerate, channels, device) == (RATE, 2, quad["index"])
            if not pieces:
                raise ValueError("unplugged")
            piece, fine = pieces.pop(0), SimpleNamespace(input_overflow=False)
            blocks = np.split(piece, len(piece) // blocksize)
            feed = threading.Thread(
                target=lambda: [callback(b, len(b), None, fine) for b in blocks]
            )
            self.start = feed.start

        def __enter__(self):
            self.start()

        def __exit__(self, *_):
            quad.update(name="Quad: - (hw:2,0)", index=4)  # it is plugged in again

    quad = {"name": "Quad: - (hw:1,0)", "index": 3, "hostapi": 0, "default_samplerate": 48e3}
    quad["max_input_channels"] = 4

    def query(name=None, kind=None):
        words = ".*".join(map(re.escape, (name or "").split()))
        if kind and not re.search(words, f"{quad['name']}, ALSA", re.IGNORECASE):
            raise ValueError("No input device matching")
        return quad if kind else [quad]

    mock = SimpleNamespace(InputStream=Stream, PortAudioError=RuntimeError, query_devices=query)
    mock.query_hostapis = lambda index: {"name": "ALSA"}
    mock.check_input_settings = mock._terminate = mock._initialize = lambda *_, **__: None
    monkeypatch.setitem(sys.modules, "sounddevice", mock)
    with pytest.raises(InputError, match="The inputs are: 3: Quad"):
        start(out=tmp_path / "log", device="zoom")
    client = start(out=tmp_path / "log", device="qua")
    client.until(lambda view: view["Audio"] == "bad: lost: unplugged")
    recording, heard = logged(tmp_path / "log")
    assert len(recording.stretches) == 2
    assert np.abs(heard - samples[: 8 * RATE]).max() <= 2**-24


@posix
def test_a_serial_port_that_fails_as_it_opens_is_lost_and_no_crash(monkeypatch):
    import pty
    import termios

    def unplugged(*_):
        raise termios.error(errno.EIO, "Input/output error")

    ends = pty.openpty()
    port = Port.parse(os.ttyname(ends[1]))
    with closing(port.chunks()) as first:
        next(first)
        with pytest.raises(OSError, match="another program has it"):
            next(port.chunks())
    monkeypatch.setattr(termios, "tcflush", unplugged)
    with pytest.raises(OSError, match="Input/output error"):
        next(port.chunks())
    for end in ends:
        os.close(end)


@pytest.mark.parametrize(
    ("error", "message"), [("OSError", "needs the PortAudio library"), ("Exception", "won't start")]
)
def test_without_portaudio_only_the_device_is_refused(start, tmp_path, monkeypatch, error, message):
    (tmp_path / "sounddevice.py").write_text(f"raise {error}('PortAudio')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(InputError, match=message):
        start(out=tmp_path / "log", device="default")
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize(
    ("line", "sensor", "depths"),
    [
        ("$IIXDR,D,60.1,M,DEPTH1,C,14.2,C,TEMP,D,110.2,M,hyd_2", None, {1: 60.1, 2: 110.2}),
        ("$IIXDR,D,1500,M,SOUNDER,D,3,M,DEPTH12", None, {}),
        ("$IIXDR,D,61,M,ANY", 2, {2: 61}),
        ("$SDDBT,4921.3,f,1500.0,M,820.2,F", None, {}),
        ("$SDDBT,196.9,f,60.0,M,32.8,F", 1, {1: 60}),
        ("$SDDPT,,", 1, {}),
        ("$SDDBS,1", 1, {}),
    ],
)
def test_only_a_hydrophones_depth_is_taken_for_one(line, sensor, depths):
    assert hydrophone_depths(fields_of(line), sensor) == depths


@pytest.mark.parametrize("line", ["$SDDPT,nan,0", "$SDDPT,-60,0", "$SDDPT,6x", "$SDDPT,60,0*00"])
def test_a_garbled_depth_is_refused(line):
    with pytest.raises(ValueError, match=r"SDDPT|6x"):
        hydrophone_depths(fields_of(line), 1)
