"""Time sweeps of 11 values by 200 samples through the command line, and show what they find.

Usage: sensitivity.py [tilt] [depth] [--scenario S] [--model M] [--samples N] [--workers N]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

SWEEPS = {"tilt": "array.tilt=-5:5:1", "depth": "ocean.bottom=-2.5%:2.5%:0.5%"}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", default=list(SWEEPS))
    parser.add_argument("--scenario", default="savex", help="by default savex, which has a chart")
    parser.add_argument("--out", type=Path, help="keep the reports here")
    for option in "--model", "--samples", "--workers", "--set":
        parser.add_argument(option)
    arguments = vars(parser.parse_args())
    sweeps, scenario, kept = (arguments.pop(name) for name in ("sweeps", "scenario", "out"))
    options = [f"--{name}={value}" for name, value in arguments.items() if value]
    with TemporaryDirectory() as scratch:
        for name in sweeps:
            out, began, spent = Path(kept or scratch, name), time.monotonic(), sum(os.times()[2:4])
            command = [Path(sys.executable).with_name("seaduct"), "study", "sensitivity", scenario]
            command += ["--vary", SWEEPS[name], "--out", out, "--no-progress", *options]
            subprocess.run(command, check=True)
            seconds, cpu = time.monotonic() - began, sum(os.times()[2:4]) - spent
            shown = ["value", "mape", "bias", "flat_range_mape", "flat_range_bias", "doubted"]
            print(pd.read_csv(out / "results.csv")[shown].round(2).to_string(index=False))
            print(f"{name}: {seconds:.0f} s (target: 60 s on two cores), {cpu:.0f} s of CPU\n")
