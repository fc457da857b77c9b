"""Messages about what was read, which can wait until the input is known to be good."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_waiting: ContextVar[list[logging.LogRecord] | None] = ContextVar("waiting", default=None)


def _passes(record: logging.LogRecord) -> bool:
    if (waiting := _waiting.get()) is not None:
        waiting.append(record)
    return waiting is None


def logger(name: str) -> logging.Logger:
    """A module's logger, whose messages `held` can keep back."""
    log = logging.getLogger(name)
    log.addFilter(_passes)
    return log


@contextmanager
def held() -> Iterator[None]:
    """Log the messages at the end, and not at all after an error, so that it stands alone."""
    waiting: list[logging.LogRecord] = []
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    for record in waiting:
        logging.getLogger(record.name).handle(record)
