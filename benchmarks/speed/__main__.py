"""Measure the table of docs/performance.md, on a quiet machine.

Run: python benchmarks/speed [--write] [WORD...]

Words choose the rows whose names hold them, such as `waves` or `pairs.locate`. `--write` puts the
figures into the page. Inputs are made once, and kept in the temporary folder.
"""

import contextlib
import importlib
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import ROWS, MissingError

AREAS = {
    "peers": "Beside other solvers",
    "waves": "Solvers",
    "files": "Scenarios, files and recordings",
    "datasets": "Datasets and learning",
    "arrays": "Matched field, tracks, studies and figures",
    "pairs": "Two hydrophones",
}
PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
HEAD = "| work | input | result | other input | result |\n|---|---|---|---|---|\n"


def measured(work, sizes, function):
    cells = [work]
    for name, size in sizes.items():
        with TemporaryDirectory() as folder, contextlib.chdir(folder):
            cells += [name, function(size)]
    return "| " + " | ".join(cells + [""] * (5 - len(cells))) + " |\n"


def write(lines):
    """Replace the page's table, keeping the rows that weren't measured this time."""
    before, table, after = re.split(rf"{re.escape(HEAD)}((?:\|.*\n)*)", PAGE.read_text())
    lines = {line.split(" | ")[0][2:]: line for line in table.splitlines(True)} | lines
    table = ""
    for area, title in AREAS.items():
        works = (work for name, (work, *_) in ROWS.items() if name.startswith(f"{area}."))
        table += f"| **{title}** | | | | |\n" + "".join(lines.get(work, "") for work in works)
    PAGE.write_text(before + HEAD + table + after)


def main(*words):
    for area in AREAS:
        importlib.import_module(area)
    chosen = [word for word in words if word != "--write"] or [""]
    for name, (work, *rest) in ROWS.items():
        if any(word in name for word in chosen):
            start = time.perf_counter()
            try:
                line = measured(work, *rest)
            except MissingError as reason:
                print(f"{name} is skipped: {reason}", file=sys.stderr)
                continue
            print(
                f"{line[:-1]}  {name.split()[0]}, {time.perf_counter() - start:.0f} s", flush=True
            )
            if "--write" in words:
                write({work: line})


if __name__ == "__main__":
    main(*sys.argv[1:])
