"""The web server: the page's files, and a few JSON calls to the session.

The page asks for a view, gets it as soon as there is news, draws it and asks again. So the server
keeps nothing for a page, and one that is slow, closed or reloaded costs the others nothing.
"""

import asyncio
import json
import math
from concurrent.futures import Future
from contextlib import suppress
from importlib.resources import files
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler

from seaduct.acoustics import InputError
from seaduct.app.console.guard import Guard
from seaduct.app.console.health import reason
from seaduct.app.console.session import Session

MAX_UPLOAD = 50_000_000
_QUIET = 0.4  # s after which a view is sent though nothing but the clock has changed
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Handler(RequestHandler):
    """Refuses a request from the wrong place, and answers bad input with its cause."""

    def initialize(self, session: Session, guard: Guard, news: asyncio.Event, port: int) -> None:
        self.session, self.guard, self.news, self.cookie = session, guard, news, f"seaduct{port}"

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def compute_etag(self) -> None:
        return None

    def prepare(self) -> None:
        front = self.request.path == "/" and self.request.method == "GET"
        if why := self.guard.refusal(dict(self.request.headers), front):
            raise HTTPError(403, why)
        token = self.get_query_argument("token", None)
        if not self.guard.admits(token or self.get_cookie(self.cookie)):
            raise HTTPError(403, "this console needs its token: open the address that it printed")
        if front and token and self.guard.token:
            self.set_cookie(self.cookie, token, httponly=True, samesite="Strict")

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, InputError | HTTPError):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs.get("exc_info", (None, None))[1]
        if isinstance(error, InputError):
            self.set_status(400)
        said = error.log_message if isinstance(error, HTTPError) else error and reason(error)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(said or self._reason)

    def number(self, name: str) -> float | None:
        """A finite number in the query, if it is there."""
        if (text := self.get_query_argument(name, None)) is None:
            return None
        with suppress(ValueError):
            if math.isfinite(value := float(text)) and abs(value) < 9e9:
                return value
        raise InputError(f"{name} must be a number")

    def answer(self, content: Any) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(json.dumps(content, separators=(",", ":"), allow_nan=False))


class _Page(_Handler):
    """The page's own files, by name from a fixed list: no request becomes a path."""

    def get(self, name: str) -> None:
        known = {file.name: file for file in (files(__package__) / "static").iterdir()}
        file = known.get(name or "index.html")
        if file is None or (kind := file.name.rpartition(".")[2]) not in _TYPES:
            raise HTTPError(404)
        self.set_header("Content-Type", f"{_TYPES[kind]}; charset=utf-8")
        self.finish(file.read_bytes())


class _View(_Handler):
    async def get(self) -> None:
        if self.number("after") == self.session.version:
            self.news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.news.wait(), _QUIET)
        self.answer(self.session.view(self.number("span") or math.inf))


class _Chart(_Handler):
    def get(self) -> None:
        self.answer(self.session.contours.lines)


class _Wave(_Handler):
    def get(self) -> None:
        self.answer(self.session.wave(*map(self.number, ("at", "step", "from", "to"))))


class _Command(_Handler):
    async def post(self, name: str) -> None:
        # Another site can't send these types without asking first, which is never granted.
        kind, done = self.request.headers.get("Content-Type"), Future[None]()
        if name == "cast" and kind == "application/octet-stream":
            done = self.session.use_cast(self.get_query_argument("name"), self.request.body)
        elif kind == "application/json":
            try:
                given = dict(json.loads(self.request.body))
            except (ValueError, TypeError, RecursionError):
                raise InputError("a command takes a JSON object") from None
            done = self.session.command(name, given)
        else:
            raise HTTPError(415)
        await asyncio.wrap_future(done)
        self.answer({})


class _Export(_Handler):
    async def get(self, name: str) -> None:
        content = await asyncio.wrap_future(self.session.export(name))
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f'attachment; filename="{name}"')
        self.finish(content)


def bind(host: str, port: int) -> list[Any]:
    """Listening sockets. Port 0 takes a free one."""
    try:
        return bind_sockets(port, host)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"can't listen on {host} port {port}: {reason(error)}; choose another with --port"
        ) from None


async def serve(session: Session, guard: Guard, sockets: list[Any], stop: asyncio.Event) -> None:
    """Answer on those sockets until `stop`."""
    loop, news = asyncio.get_running_loop(), asyncio.Event()
    session.notify = lambda: loop.call_soon_threadsafe(news.set)
    given = {"session": session, "guard": guard, "news": news, "port": sockets[0].getsockname()[1]}
    routes = {
        "/view": _View,
        "/chart": _Chart,
        "/wave": _Wave,
        r"/do/(\w+)": _Command,
        r"/export/([a-z]+\.[a-z]+)": _Export,
        "/(.*)": _Page,
    }
    handlers: Any = [(path, handler, given) for path, handler in routes.items()]
    server = HTTPServer(
        Application(handlers, log_function=lambda _: None), max_body_size=MAX_UPLOAD
    )
    server.add_sockets(sockets)
    try:
        await stop.wait()
    finally:
        session.notify = lambda: None
        server.stop()
        await server.close_all_connections()
