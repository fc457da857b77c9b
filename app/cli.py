"""The `seaduct` command: finds the commands, shows messages, and turns errors into one line."""

import atexit
import gc
import importlib
import logging
import os
import pkgutil
import sys
import threading
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from seaduct.app import commands

_START_UP = 3.0  # s


def build() -> App:
    """The command-line application with every command registered."""
    app = App(name="seaduct", help="Simulate underwater sound and locate its sources.")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def _defer_collection() -> None:
    """Collect no garbage while libraries load, nor at exit, which takes a third off a short run."""
    gc.disable()
    timer = threading.Timer(_START_UP, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Bad input ends in a single line and exit status 1."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # workers, not threads, use the cores
    if arguments is None:  # the process is ours
        _defer_collection()
    log = logging.getLogger("seaduct")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    try:
        build()(arguments, print_error=False, exit_on_error=False)
    except MemoryError as error:
        sys.exit(f"error: this needs more memory than is free. {error}".strip())
    except Exception as error:
        from seaduct.acoustics.errors import InputError

        if not isinstance(error, InputError | OSError | CycloptsError):
            raise
        sys.exit(f"error: {error}")
