"""Lines of NMEA from a serial port, UDP or TCP, which is opened again whenever it fails."""

import errno
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

from seaduct.acoustics import InputError
from seaduct.app.console.health import Health, reason

LONGEST_LINE = 1024
_WAIT = 0.2  # s between looks at whether to stop
_RETRY = 0.5  # s
_DEAD = 15.0  # s of silence after which a TCP peer is taken to have gone without a word
_NETWORK = re.compile(r"(udp|tcp):(?://)?(?:\[?([^\[\]/]*?)\]?:)?(\d{1,5})/?", re.IGNORECASE)


@dataclass(frozen=True)
class Port:
    """`udp`, `tcp` or `serial`; a host or a device; and a port's number or the baud rate."""

    kind: str
    place: str
    number: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From udp://HOST:PORT, tcp://HOST:PORT or DEVICE@BAUD. The default host is loopback."""
        if (found := _NETWORK.fullmatch(text)) and 0 < int(found[3]) < 65536:
            return cls(found[1].lower(), found[2] or "127.0.0.1", int(found[3]))
        found = re.fullmatch(r"(?!udp:|tcp:|\d+$)([^@]+)(?:@([1-9]\d{1,6}))?", text, re.IGNORECASE)
        if not found or "://" in text:
            raise InputError(
                f"{text!r} is not a port; write udp://HOST:PORT, tcp://HOST:PORT, "
                "or a serial device such as /dev/ttyUSB0@4800 or COM3@4800"
            )
        return cls("serial", found[1], int(found[2] or 4800))

    def __str__(self) -> str:
        if self.kind == "serial":
            return self.place.rpartition("/")[2]
        return f"{self.kind.upper()} {self.number}"

    def chunks(self) -> Iterator[bytes]:
        """Bytes as they come, and none when a wait runs out. A failure is an OSError."""
        return {"serial": self._serial, "udp": self._udp, "tcp": self._tcp}[self.kind]()

    def _serial(self) -> Iterator[bytes]:
        import serial

        try:
            port = serial.Serial(self.place, self.number, timeout=_WAIT, exclusive=True)
        except Exception as error:  # pyserial lets termios.error through, which is no OSError
            locked = error.args[:1] == (errno.EWOULDBLOCK,)
            raise OSError(*["another program has it"] if locked else error.args) from None
        with port:
            while True:
                yield port.read(port.in_waiting or 1)

    def _udp(self) -> Iterator[bytes]:
        family = socket.AF_INET6 if ":" in self.place else socket.AF_INET
        with socket.socket(family, socket.SOCK_DGRAM) as link:
            link.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # a plotter may listen too
            link.bind((self.place, self.number))
            link.settimeout(_WAIT)
            while True:
                try:
                    data = link.recv(65536)
                    # A datagram that ends in a checksum is whole, with or without a line end.
                    yield data + b"\n" if data[-3:-2] == b"*" else data
                except TimeoutError:
                    yield b""

    def _tcp(self) -> Iterator[bytes]:
        with socket.create_connection((self.place, self.number), timeout=2) as link:
            link.settimeout(_WAIT)
            heard = time.monotonic()
            while time.monotonic() - heard < _DEAD:
                try:
                    if not (data := link.recv(65536)):
                        raise ConnectionError("the other end closed")
                    heard = time.monotonic()
                    yield data
                except TimeoutError:
                    yield b""


def listen(port: Port, take: Callable[[str], None], health: Health, stop: threading.Event) -> None:
    """Give each line to `take` until `stop`. A sentence's first character also ends a line."""
    while not stop.is_set():
        pending = b""
        try:
            for chunk in port.chunks():
                if stop.is_set():
                    return
                if health.level == "bad":
                    health.set("warn", "open, and waiting")
                *lines, pending = re.split(rb"[\r\n]+|(?=[$!])", pending + chunk)
                if len(pending) > LONGEST_LINE:
                    lines, pending = [*lines, pending], b""
                for line in filter(bytes.strip, lines):
                    take(line[:LONGEST_LINE].decode("ascii", "backslashreplace").strip())
        except (OSError, ValueError) as error:
            health.set("bad", f"lost: {reason(error)}")
        stop.wait(_RETRY)
