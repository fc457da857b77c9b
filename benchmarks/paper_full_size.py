"""Time and memory of the vertical-array paper's network at its full size, through `train`.

    python benchmarks/paper_full_size.py [--samples N] [--epochs N]

It has 22,032 inputs, two layers of 5,000 and 801 classes: 139 million weights. It trains on a few
samples of the preset `savex` over a level bottom, and needs about 6 GB. A step is a batch of 100.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from seaduct import learn
from seaduct.generate import generate
from seaduct.learn.fitting import import_keras


def timing(call, times):
    def timed(*arguments, **options):
        began = time.process_time(), time.perf_counter()
        result = call(*arguments, **options)
        times.append((time.process_time() - began[0], time.perf_counter() - began[1]))
        return result

    return timed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--epochs", type=int, default=1)
    options, steps, whole = parser.parse_args(), [], []
    network = import_keras().Sequential
    network.train_on_batch = timing(network.train_on_batch, steps)
    with tempfile.TemporaryDirectory() as folder:
        level, path = {"ocean.bottom": 100}, Path(folder, "paper.model")
        data = generate(
            "savex", Path(folder, "d.zarr"), options.samples, overrides=level, workers=1
        )
        model = timing(learn.train, whole)(data, path, "scm-fnn", epochs=options.epochs)
        timing(learn.estimate_range, whole)(model, data)
        size = path.stat().st_size
    weights = sum(values.size for name, values in model.weights.items() if "layers" in name)
    cpu, wall = np.median(steps[1:], axis=0)
    print(
        f"{weights:,} weights, {model.weights['ranges'].size} classes, {size / 1e6:.0f} MB on disk"
    )
    print(f"a step:    {cpu:.2f} s of CPU, {wall:.2f} s by the clock (median of {len(steps) - 1})")
    print(
        f"training:  {whole[0][0]:.0f} s of CPU for {len(steps)} steps, with compiling and saving"
    )
    print(f"ranging:   {options.samples / whole[1][0]:.0f} samples a second of CPU")
    print(
        f"memory:    {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB at the peak"
    )


if __name__ == "__main__":
    main()
