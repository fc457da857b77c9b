"""Show how far a job has come: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_LINE_SECONDS = 3.0


@contextmanager
def reporting(total: int, done: int, unit: str, show: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number of rows that were just finished."""
    if not show:
        yield lambda rows: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn()
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda rows: bar.advance(task, rows)
    else:
        began = told = time.monotonic()
        before = done

        def advance(rows: int) -> None:
            nonlocal done, told
            done += rows
            now = time.monotonic()
            if done < total and now - told > max(_LINE_SECONDS, (now - began) / 5):
                told = now
                left = timedelta(seconds=round((now - began) * (total - done) / (done - before)))
                print(
                    f"{done:,} of {total:,} {unit} ({done / total:.0%}), {left} left",
                    file=sys.stderr,
                )

        yield advance
