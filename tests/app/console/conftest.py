import json
import shutil
import socket
import time
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest

from seaduct.app.console import Console
from seaduct.generate import record
from seaduct.generate.audio import Recording
from seaduct.scenarios import load
from seaduct.scenarios.readers.tracks.nmea import checksum

PATIENCE = 240  # s, which is enough to compile every kernel on a busy machine


class Client:
    """Talks to a console as its page does."""

    def __init__(self, url):
        self.url = url.partition("?")[0]

    def fetch(self, path, body=None, **headers):
        request = Request(
            self.url + path, body, {k.replace("_", "-"): v for k, v in headers.items()}
        )
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
            return reply.read()

    def get(self, path="view"):
        return json.loads(self.fetch(path))

    def do(self, name, **given):
        self.fetch(f"do/{name}", json.dumps(given).encode(), Content_Type="application/json")

    def until(self, wanted, meanwhile=lambda: None):
        """The first view that `wanted` accepts. Its lamps are also under their names."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            meanwhile()
            view = self.get()
            view |= {lamp["name"]: f"{lamp['level']}: {lamp['text']}" for lamp in view["lamps"]}
            if wanted(view):
                return view
            time.sleep(0.15)
        raise AssertionError(f"it never came: {view['lamps']}, {view['busy']}, {view['count']}")

    def ended(self):
        return self.until(lambda view: view["now"] == view["end"] and not view["busy"])


@pytest.fixture(scope="session")
def kit():
    def sentence(body):
        return f"${body}*{checksum(body):02X}\r\n".encode()

    def free_port(kind=socket.SOCK_STREAM):
        with socket.socket(type=kind) as link:
            link.bind(("127.0.0.1", 0))
            return link.getsockname()[1]

    return SimpleNamespace(Client=Client, sentence=sentence, free_port=free_port)


@pytest.fixture(scope="session")
def scenario():
    return load("palaiochora", {"source.range": {"uniform": [200, 3000]}})


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A simulated log of one whale, 900 m off and 500 m down."""
    folder = tmp_path_factory.mktemp("recorded") / "log"
    place = {"source.range": 900, "source.depth": 500, "source.bearing": 40}
    record("palaiochora", folder, duration=28, whales=1, rate=48_000, overrides=place)
    return folder


@pytest.fixture
def log(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "log")


@pytest.fixture(scope="session")
def samples(recorded):
    return np.concatenate([block for _, block in Recording(recorded).blocks(10**6)])


@pytest.fixture
def start(scenario):
    """Starts a console on a free loopback port, and gives its client."""
    running = []

    def start(replay=None, scenario=scenario, **options):
        running.append(Console(scenario, replay, **{"port": 0, "speed": 1000} | options))
        client = Client(running[-1].url)
        client.console = running[-1]
        return client

    yield start
    for console in running:
        console.close()
