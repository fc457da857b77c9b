"""Random numbers that depend only on the seed, what they are for, and the sample's index.

So a sample is the same whichever worker makes it and however many samples are asked for, and
changing one key of a scenario leaves the draws of every other key as they were.
"""

import hashlib

import numpy as np

from seaduct.acoustics.checks import Floats


def _bits(*parts: int | str) -> np.random.PCG64:
    digest = hashlib.blake2b("\n".join(map(str, parts)).encode(), digest_size=16).digest()
    return np.random.PCG64(int.from_bytes(digest))


def uniforms(seed: int, name: str, start: int, count: int) -> Floats:
    """One number from 0 to 1 for each of `count` samples from `start`, in the stream `name`."""
    return np.random.Generator(_bits(seed, name).advance(start)).random(count)


def generator(seed: int, name: str, index: int = 0) -> np.random.Generator:
    """A generator of its own for item `index` (a sample, a station) in the stream `name`."""
    return np.random.Generator(_bits(seed, name, index))
