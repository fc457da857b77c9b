"""Run the manual's examples: each page's in order, in a folder of its own, at a small size."""

import importlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest

from seaduct.app.cli import build, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MOST = {"samples": 200, "duration": 30}
QUICKER = {"train": " --lessons 200 --epochs 1", "record": " --duration 30"}
PACKAGES = "acoustics", "scenarios", "generate", "learn", "localize", "studies", "app.reports"


def shrunk(code):
    def cut(found):
        return f"{found[1]}{found[2]}{min(int(found[3]), MOST[found[1]])}"

    return re.sub(rf"({'|'.join(MOST)})([ =])([\d_]+)", cut, code)


def shortened(line):
    """A command that trains briefly, records briefly, or studies a dozen samples."""
    command = re.match(r"(?:seaduct (\w+))?", line)[1]
    if command in ("study", "plot"):
        line = re.sub(r"--samples \d+", "--samples 12", line)
        return line + " --samples 12" * ("study coverage" in line and "--samples" not in line)
    return line + QUICKER.get(command, "") * (not re.search("--method|--duration", line))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def bring_own_files():
    """What the examples take a reader to have already."""
    depth = np.arange(0, 111, 5.0)
    speed = 1501 + 12 / (1 + np.exp((depth - 22) / 6)) + 0.017 * depth
    rows = "".join(f"{z},{c:.2f}\n" for z, c in zip(depth, speed, strict=True))
    Path("cast.csv").write_text(f"Depth (m),Sound speed (m/s)\n{rows}")
    Path("site.env").write_text(
        "'Site'\n300\n1\n'CVW'\n0 0 100\n0 1513 /\n40 1500 /\n100 1503 /\n'A' 0\n"
        "100 1800 0 1.97 0.94 /\n1400 1800\n9\n1\n5 /\n16\n24 80.25 /\n"
    )


def in_background(words, stack):
    process = subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True)
    stack.enter_context(process)
    stack.callback(os.killpg, process.pid, signal.SIGKILL)
    return process


def run_line(line, stack):
    words = shlex.split(shortened(line.partition(" #")[0]))
    if not words or words[0] == "python3":  # the README's set-up commands are CI's own
        return
    if words[-1] == "&":
        in_background(words[:-1], stack)
    elif words[:2] == ["seaduct", "console"]:
        console = in_background([*words, "--port", str(free_port())], stack)
        address = next(found for text in console.stdout if (found := re.search(r"http\S+", text)))
        with urlopen(address[0], timeout=30) as page:
            assert b"<html" in page.read()
    elif words[0] == "seaduct":
        with ExitStack() as output, pytest.raises(SystemExit, match=r"^0$"):
            if words[-2] == ">":
                output.enter_context(redirect_stdout(output.enter_context(open(words[-1], "w"))))  # noqa: PTH123
                words = words[:-2]
            main(words[1:])
    elif shutil.which(words[0]) or not words[0].endswith(".exe"):  # the Toolbox may be absent
        subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    programs = Path(sys.executable).parent, os.environ.get("TOOLBOX_BIN", ""), os.environ["PATH"]
    monkeypatch.setenv("PATH", os.pathsep.join(filter(None, map(str, programs))))
    monkeypatch.chdir(tmp_path)
    bring_own_files()
    names, port = {}, free_port()
    with ExitStack() as stack:
        for language, written in BLOCK.findall(page.read_text()):
            code = shrunk(written).replace("8786", str(port))
            if language == "python":
                exec(code, names)
            else:
                for line in code.replace("\\\n", " ").splitlines():
                    run_line(line, stack)
    outputs = re.findall(
        r"--out ([\w./-]+)", "".join(c for _, c in BLOCK.findall(page.read_text()))
    )
    assert page.name == "README.md" or all(Path(name).exists() for name in outputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("package", PACKAGES)
def test_the_api_page_has_every_public_name(package):
    page = (ROOT / "docs" / "api.md").read_text()
    section = page.partition(f"## seaduct.{package}\n")[2].partition("\n## ")[0]
    names = importlib.import_module(f"seaduct.{package}").__all__
    assert [name for name in names if f"`{name}`" not in section] == []


def test_the_readme_names_every_command():
    commands = [name for name in build() if not name.startswith("-")]
    readme = (ROOT / "README.md").read_text()
    assert [name for name in commands if not re.search(rf"(`|seaduct ){name}\b", readme)] == []
