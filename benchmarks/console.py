"""The console's delay, load and memory, with its page open in Chromium.

    python benchmarks/console.py live [--seconds 60]     a 100 kHz file that grows in real time
    python benchmarks/console.py long [--hours 4]        a long log, replayed as fast as it goes

Both simulate a whale's clicks first, or take the log of `seaduct record` given with --log.
"""

import argparse
import csv
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from seaduct.generate import record
from seaduct.generate.audio import Recording
from seaduct.generate.fieldlog import LogWriter, open_log
from seaduct.scenarios.readers import NmeaParser, read_depths
from seaduct.scenarios.readers.tracks.nmea import checksum

SECOND = np.timedelta64(1, "s")
PIECE = 0.05  # s that the stand-in recorder writes at a time
WATCH = """() => {
    window.seen = [];
    const pick = document.getElementById("pick");
    const note = () => seen.push([Date.now() / 1000, pick.textContent]);
    new MutationObserver(note).observe(pick, { childList: true });
}"""
ASK = """async () => {
    const began = performance.now();
    const view = await (await fetch("view?span=0")).json();
    await new Promise(requestAnimationFrame);
    const taken = (performance.now() - began) / 1000;
    return [view.now - view.start, view.end - view.now, view.count, taken];
}"""


def sentence(body):
    return f"${body}*{checksum(body):02X}\r\n"


@contextmanager
def running(*options):
    """The console's process, and its page once it is ready to track."""
    command = [sys.executable, "-c", "from seaduct.app.cli import main; main()", "console"]
    command += ["palaiochora", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(process.stdout.readline().strip())
                page.locator("#progress", has_text=":").wait_for()
                page.locator("#progress", has_not_text="Preparing").wait_for(timeout=600_000)
                yield psutil.Process(process.pid), page
        finally:
            process.terminate()


def cpu(process):
    return sum(process.cpu_times()[:2])


def live(log, work, seconds):
    """From each click's last arrival entering the file to its fix standing on the page."""
    recording, depths, parser = Recording(log), read_depths(log / "depths.csv"), NmeaParser()
    lines = [(parser.feed(line), line) for line in (log / "gps.nmea").read_text().splitlines()]
    lines = [
        (fix.time, line + "\r\n") for fix, line in lines if fix and fix.time >= recording.start
    ]
    for at, front, rear in zip(depths.time, depths.depth_1, depths.depth_2, strict=True):
        if at >= recording.start:
            lines.append((at, sentence(f"IIXDR,D,{front:.2f},M,DEPTH1,D,{rear:.2f},M,DEPTH2")))
    lines.sort(reverse=True)
    link = socket.socket(type=socket.SOCK_DGRAM)
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    recorder = LogWriter(work / "recorder", "pair")
    audio = recorder.audio("pair", recording.rate, 2)
    inputs = "--audio", recorder.folder, "--nmea", f"udp:{address[1]}", "--out", work / "out"
    with recorder, running(*inputs) as (process, page):
        page.evaluate(WATCH)
        browser = [p for p in psutil.Process().children(True) if p.name().startswith("chrom")]
        began, used, drawn = time.time(), cpu(process), sum(map(cpu, browser))
        stop = recording.start + np.timedelta64(int(seconds), "s")
        for at, samples in recording.blocks(round(PIECE * recording.rate), stop=stop):
            time.sleep(max(began + (at - recording.start) / SECOND + PIECE - time.time(), 0))
            audio.write(at, samples)
            while lines and lines[-1][0] <= at:
                link.sendto(lines.pop()[1].encode(), address)
        taken = time.time() - began
        load, drawing = (cpu(process) - used) / taken, (sum(map(cpu, browser)) - drawn) / taken
        time.sleep(1.5)
        seen = page.evaluate("seen")
        table = page.evaluate("async () => (await fetch('export/picks.csv')).text()")

    day = str(recording.start)[:11]
    shown = [(wall, np.datetime64(day + text[:12])) for wall, text in seen if text[0].isdigit()]
    delays = []
    for row in csv.DictReader(io.StringIO(table)):
        at = np.datetime64(row["time"].rstrip("Z"))
        one, between, two = (float(row[name] or 0) for name in ("tau_1r1", "tau_21", "tau_2r2"))
        last = began + (at - recording.start) / SECOND + max(one, between + two)
        if last < began + taken - 1:
            walls = (wall for wall, time in shown if time >= at - np.timedelta64(2, "ms"))
            delays.append((last - began, next(walls, np.inf) - last))
    when, delay = np.array(delays).T
    steady = delay[when > 5]
    print(f"{len(delay)} clicks in {taken:.0f} s at {recording.rate / 1000:g} kHz")
    print(
        f"last arrival to the page: median {np.median(steady):.2f} s, 95% "
        f"{np.quantile(steady, 0.95):.2f} s, worst {steady.max():.2f} s; "
        f"worst in the first 5 s, as trains are confirmed, {delay[when <= 5].max():.2f} s"
    )
    print(f"load: console {load:.0%} of a core, browser {drawing:.0%} (drawing in software)")


def long_log(log, folder, hours):
    """The log's first file again and again, behind a boat that goes round in a wide circle."""
    first = open_log(log).audio["pair"][0]
    recording, seconds = Recording(first), int(hours * 3600)
    with LogWriter(folder, "pair") as writer:
        for offset in range(0, seconds, int(recording.duration)):
            stamp = (recording.start + offset * SECOND).astype("datetime64[s]").item()
            os.link(first, folder / f"pair_{stamp:%Y%m%dT%H%M%S}.000000Z.wav")
        times = (recording.start + np.arange(seconds + 1) * SECOND).astype("datetime64[s]")
        depths = read_depths(log / "depths.csv")
        writer.depths.write(
            times, *depths.at(times[np.arange(times.size) % int(recording.duration)])
        )
        for step, at in enumerate(times.tolist()):
            north, east = 10 + np.sin(step / 1500), 30 + 1.2 * np.cos(step / 1500)
            place = f"35{north:07.4f},N,023{east:07.4f},E"
            writer.gps.write(sentence(f"GPRMC,{at:%H%M%S},A,{place},2.4,0,{at:%d%m%y},,,A"))


def long(log, work, hours):
    """Memory as the replay goes, and how long the page waits for all of the history."""
    shutil.copytree(log, work / "short")
    long_log(work / "short", work / "long", hours)
    with running("--replay", work / "long", "--speed", 1e6) as (process, page):
        used, waits, due, left = cpu(process), [], 0.0, 1.0
        while left > 0:
            time.sleep(3)
            done, left, count, wait = page.evaluate(ASK)
            waits.append(wait)
            if done >= due or left <= 0:
                memory = process.memory_info().rss / 1e6
                print(f"{done / 3600:5.2f} h {count:7,} clicks {memory:5.0f} MB", flush=True)
                due += hours * 3600 / 8
        print(f"{done / (cpu(process) - used):.0f} times real time on one core")
        print(f"a view of everything: median {np.median(waits):.2f} s, worst {max(waits):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["live", "long"])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--hours", type=float, default=4)
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        log = options.log or work / "made"
        if not options.log:
            place = {"source.range": 1200, "source.depth": 600}
            record("palaiochora", log, duration=options.seconds, whales=1, overrides=place)
        if options.what == "live":
            live(log, work, options.seconds)
        else:
            long(log, work, options.hours)


if __name__ == "__main__":
    main()
