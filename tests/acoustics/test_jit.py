import os
import subprocess
import sys

CALLER = """
from seaduct.acoustics.jit import kernel
from seaduct.probe_callee import inner

@kernel
def outer():
    return inner()
"""
CALLEE = """
from seaduct.acoustics.jit import kernel

@kernel
def inner():
    return {}
"""
RUN = "from seaduct.probe_caller import outer; print(outer())"


def test_the_cache_is_outside_the_install_and_notices_a_changed_callee(tmp_path):
    package = tmp_path / "install" / "seaduct"
    package.mkdir(parents=True)
    (package / "probe_caller.py").write_text(CALLER)
    settings = {
        "PYTHONPATH": str(package.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }

    def run():
        done = subprocess.run(
            [sys.executable, "-c", RUN], env=os.environ | settings, capture_output=True, text=True
        )
        return done.stdout.strip(), "Compiling" in done.stderr

    (package / "probe_callee.py").write_text(CALLEE.format(1))
    assert run() == ("1", True)
    assert run() == ("1", False)
    (package / "probe_callee.py").write_text(CALLEE.format(2))
    assert run() == ("2", True)
    assert {path.suffix for path in package.iterdir()} == {".py"}
