"""Simulated spectra on a vertical array: pressure = Green's function × source + noise."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from seaduct.acoustics import InputError, UnsupportedError, green_values
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.generate import spectra
from seaduct.generate.conventions import MAX_SAMPLE_VALUES
from seaduct.generate.job import Block, Job, Variable
from seaduct.generate.labels import label_variables, labels, summary
from seaduct.generate.noise import surface_mixing
from seaduct.scenarios import Draw, Scenario
from seaduct.scenarios.streams import generator

# The solver may refuse this many of a scenario's trial draws, and its samples still be replaced.
_RARE, _TRIALS = 2, 50
_MAX_REFUSALS = 20
_BLOCK_VALUES = 250_000
_BLOCK_SAMPLES = 100
_LEAST_BLOCKS = 16  # so that a few slow samples still spread over workers, and can be resumed


class Drawer(Protocol):
    """What draws the samples: a scenario, or something that keeps to a part of it."""

    def draws(self, count: int, seed: int, start: int) -> Iterator[Draw]: ...

    def spare(self, seed: int, index: int, turn: int) -> Draw: ...


class Answer(NamedTuple):
    """A draw that the solver answered, its field and engine, and how many it refused first."""

    draw: Draw
    field: Complexes
    engine: str
    refusals: int = 0


class ArraySimulator:
    """Makes any run of a scenario's samples. Each depends only on the seed and its index."""

    def __init__(self, scenario: Scenario, seed: int, drawer: Drawer | None = None) -> None:
        signal, self.drawer = scenario.signal, drawer or scenario
        if not scenario.array:
            raise InputError("array is missing; a dataset needs [array] or [pair]")
        if not scenario.source:
            raise InputError(
                "source.range is missing; a dataset needs it, and source.depth. Add them under "
                "[source], or as in --set source.range=5000"
            )
        if not signal.frequencies:
            raise InputError("signal.frequencies is missing; an array's dataset needs them")
        self.scenario, self.seed, self.source = scenario, seed, scenario.source
        self.frequency, self.depth = np.array(signal.frequencies), np.array(scenario.array.depths)
        self.shape = signal.snapshots, self.frequency.size, self.depth.size
        if (size := math.prod(self.shape)) > MAX_SAMPLE_VALUES:
            raise UnsupportedError(
                f"signal.snapshots, signal.frequencies and array.depths make {size:,} values a "
                f"sample, and the limit is {MAX_SAMPLE_VALUES:,}"
            )
        self.mixing = None
        if signal.snr and signal.noise == "surface":
            # At the array, since the whole central path may cross land.
            ocean = scenario.ocean_at({"source.range": 0})
            self.mixing = surface_mixing(ocean, self.frequency, self.depth)

    def __call__(self, start: int, count: int) -> Block:
        """The variables of `count` samples from index `start`."""
        drawn = list(self.drawer.draws(count, self.seed, start))
        # Solving all the fields before the rest keeps each stage's code in the processor's cache.
        answers = [self.answer(index, draw) for index, draw in enumerate(drawn, start)]
        return self.block(range(start, start + count), answers)

    def block(self, indices: Sequence[int], answers: Sequence[Answer]) -> Block:
        """The variables of samples whose fields are solved. An index picks the source and noise."""
        pressure = np.empty((len(answers), *self.shape), np.complex64)
        sent = np.empty((len(answers), *self.shape[:2]), np.complex64)
        draws, fields, engines, refusals = zip(*answers, strict=True)
        for row, (index, draw, field) in enumerate(zip(indices, draws, fields, strict=True)):
            sent[row], pressure[row] = self._heard(index, draw, field)
        about = labels(self.scenario, draws)
        about |= {"engine": np.array(engines), "refusals": np.array(refusals)}
        return {"pressure": pressure, "source_spectrum": sent, **about}

    def answer(self, index: int, draw: Draw) -> Answer:
        """The field of a draw, or of a spare one if the solver refuses it and few others."""
        refusals = 0
        while True:
            try:
                return Answer(draw, *self.field(index, draw), refusals)
            except UnsupportedError:
                refusals += 1
                if refusals > _MAX_REFUSALS or not self._rarely_refused:
                    raise
            draw = self.drawer.spare(self.seed, index, refusals)

    @cached_property
    def _rarely_refused(self) -> bool:
        """Whether replacing the refused draws leaves the labels spread nearly as stated.

        The trial draws are the same for every seed, so all workers and all runs agree.
        """
        refused = 0
        for index in range(_TRIALS):
            try:
                self.field(index, self.drawer.spare(0, index, 0))
            except UnsupportedError:
                refused += 1
                if refused > _RARE:
                    return False
        return True

    def elements(self, draw: Draw) -> Floats:
        """The elements' depths and their offsets in range (m), as two rows."""
        return np.array(self.scenario.elements(draw.values, draw.path.receiver_bottom_depth))

    def field(
        self, index: int, draw: Draw, elements: Floats | None = None
    ) -> tuple[Complexes, str]:
        """G (frequency, element) at the draw's elements or at others, and the engine's name."""
        values = draw.values
        depth, offset = self.elements(draw) if elements is None else elements
        source_depth, distance = values["source.depth"], values["source.range"]
        try:
            field, engine = green_values(
                draw.ocean,
                self.frequency,
                source_depth,
                distance,
                depth,
                offset,
                self.scenario.engine,
            )
            if not np.isfinite(field).all():
                raise UnsupportedError(f"the engine {engine} has no answer at some elements")
        except InputError as error:
            where = f"source.range = {distance:.6g}, source.depth = {source_depth:.4g}"
            raise type(error)(f"sample {index} ({where}): {error}") from None
        return field[:, 0], engine

    def _heard(self, index: int, draw: Draw, field: Complexes) -> tuple[Complexes, Complexes]:
        rng = generator(self.seed, "signal", index)
        sent = spectra.source_spectrum(rng, self.source, draw.values, self.frequency, self.shape[0])
        heard = sent[:, :, None] * field
        if "signal.snr" in draw.values:
            noise = spectra.gaussian(rng, *self.shape)
            if self.mixing is not None:
                noise = (self.mixing @ noise.transpose(1, 2, 0)).transpose(2, 0, 1)
            power = np.vdot(heard, heard).real / heard.size
            heard += math.sqrt(power * 10 ** (-draw.values["signal.snr"] / 10)) * noise
        return sent, heard


def array_job(scenario: Scenario, samples: int, seed: int, drawer: Drawer | None = None) -> Job:
    """The job that makes an array scenario's dataset."""
    simulator = ArraySimulator(scenario, seed, drawer)
    fitting = max(_BLOCK_VALUES // math.prod(simulator.shape), 1)
    return Job(
        simulator,
        size=samples,
        block=min(_BLOCK_SAMPLES, fitting, math.ceil(samples / _LEAST_BLOCKS)),
        attrs={"kind": "array", "samples": samples, "seed": seed, **scenario.attrs()},
        variables={
            "pressure": Variable(("sample", "snapshot", "frequency", "element")),
            "source_spectrum": Variable(("sample", "snapshot", "frequency")),
            "frequency": Variable(("frequency",), {"units": "Hz"}),
            "depth": Variable(("element",), {"units": "m"}),
            **label_variables(scenario),
        },
        coordinates={"frequency": simulator.frequency, "depth": simulator.depth},
        summarise=summary,
    )
