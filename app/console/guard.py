"""Who may talk to the console."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

from seaduct.acoustics import InputError


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this computer can reach that name or address."""
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    """The rules for a console that listens on `host`.

    Off loopback there is always a token: `token`, or else a random one.
    """

    def __init__(self, host: str, token: str | None = None) -> None:
        if token and not re.fullmatch(r"[\w.~-]+", token, re.ASCII):
            raise InputError("a token may hold only letters, digits and - _ . ~")
        self.open = not is_loopback(host)
        self.token = token or (secrets.token_urlsafe(16) if self.open else None)
        own = socket.gethostname().lower()
        self._names = {host.lower(), own, f"{own}.local"}

    def refusal(self, headers: Mapping[str, str], front_page: bool) -> str | None:
        """Why a request is from the wrong place, if it is.

        A foreign Host is how a page elsewhere reaches loopback, by rebinding its own name. A link
        on another site may lead to the front page, which changes nothing.
        """
        host = headers.get("Host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if not (is_loopback(name) or (self.open and (_address(name) or name in self._names))):
            return "this console doesn't answer to that host name"
        followed = front_page and headers.get("Sec-Fetch-Dest") == "document"
        own_site = headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if headers.get("Origin", f"http://{host}") != f"http://{host}" or not (
            own_site or followed
        ):
            return "this console doesn't answer other sites"
        return None

    def admits(self, token: str | None) -> bool:
        """Whether that is the token, or none is needed."""
        return not self.token or secrets.compare_digest((token or "").encode(), self.token.encode())
