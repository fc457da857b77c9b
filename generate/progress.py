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
        first: tuple[float, int] | None = None  # the first rows may have waited for a compile

        def advance(rows: int) -> None:
            nonlocal done, told, first
            done += rows
            now = time.monotonic()
            first = first or (now, done)
            due = now - max(told, first[0]) > max(_LINE_SECONDS, (now - began) / 5)
            if due and first[1] < done < total:
                told, pace = now, (now - first[0]) / (done - first[1])
                left = timedelta(seconds=round(pace * (total - done)))
                print(
                    f"{done:,} of {total:,} {unit} ({done / total:.0%}), {left} left",
                    file=sys.stderr,
                )

        yield advance
