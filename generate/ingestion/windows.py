"""Cut a recording into windows, and turn each into spectra in the array's order."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from seaduct.acoustics import InputError, UnsupportedError
from seaduct.acoustics.checks import Floats, Indices, number
from seaduct.generate.audio import Recording
from seaduct.generate.audio.files import UnreadableError
from seaduct.generate.ingestion.fourier import FourierSum
from seaduct.generate.ingestion.health import dead_channels, swing_and_clipping
from seaduct.generate.job import Block
from seaduct.generate.simulation import MAX_SAMPLES
from seaduct.scenarios.readers.times import SECOND

log = logging.getLogger(__name__)

Taper = Literal["rectangular", "hann"]
Channels = str | Sequence[int] | None

MAX_WINDOW_VALUES = 100_000_000
MAX_WINDOWS = MAX_SAMPLES // 10
PLACE = np.dtype([("time", "datetime64[ns]"), ("stretch", np.int32), ("frame", np.int64)])


def channel_order(channels: Channels, recorded: int, depth: Floats, source: str) -> Indices:
    """The index of each element's channel. `channels` count from 1, from the shallowest down."""
    if channels is None or channels == "reversed":
        if recorded != depth.size:
            hint = "; choose among them with --channels" if recorded > depth.size else ""
            raise InputError(
                f"{source} has {recorded} channel{'s' * (recorded != 1)}, but array.depths has "
                f"{depth.size} elements{hint}"
            )
        numbers = list(range(1, recorded + 1))[:: -1 if channels else 1]
    else:
        numbers = []
        for part in channels.split(",") if isinstance(channels, str) else map(str, channels):
            if not (ends := re.fullmatch(r"\s*(\d{1,4})(?:\s*-\s*(\d{1,4}))?\s*", part)):
                raise InputError(f"channels must be reversed, or as in 1-4,8,7, not {channels!r}")
            first, last = int(ends[1]), int(ends[2] or ends[1])
            numbers += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    if absent := [channel for channel in numbers if not 1 <= channel <= recorded]:
        raise InputError(f"{source} has the channels 1 to {recorded}, so no channel {absent[0]}")
    if not len(numbers) == len(set(numbers)) == depth.size:
        raise InputError(f"channels must name {depth.size} different channels, one an element")
    return np.array(numbers, np.intp)[depth.argsort(kind="stable").argsort()] - 1


@dataclass(frozen=True)
class Windowing:
    """A sample every `step` seconds, of `snapshots` windows end to end, each `window` seconds."""

    window: float
    step: float
    snapshots: int
    taper: Taper

    def __post_init__(self) -> None:
        number("window", self.window, 1e-3, 3600, "s")
        number("step", self.step, 1e-3, 1e7, "s")
        if self.taper not in ("rectangular", "hann"):
            raise InputError(f"taper must be rectangular or hann, not {self.taper!r}")


class Analyser:
    """The spectra of one recorder's windows. `order` gives each element's channel."""

    def __init__(
        self, recording: Recording, windowing: Windowing, frequency: Floats, order: Indices
    ) -> None:
        self.recording, self.windowing, self.order = recording, windowing, order
        rate, self._name = recording.rate, str(recording.paths[0])
        if frequency.max() >= rate / 2:
            raise InputError(
                f"{self._name} has a sample rate of {rate:,} Hz, which is too low: "
                f"signal.frequencies reach {frequency.max():g} Hz, and need over twice that"
            )
        self.frames = max(round(windowing.window * rate), 2)
        if (values := self.frames * recording.channels) > MAX_WINDOW_VALUES:
            raise UnsupportedError(
                f"a window has {values:,} values over its channels, and the limit is "
                f"{MAX_WINDOW_VALUES:,}; shorten it"
            )
        self._shape = windowing.snapshots, frequency.size, order.size
        self._sum = FourierSum(frequency, rate, self.frames)
        self._bits = min(sound.bits for sound in recording.files)

    def places(self) -> NDArray[np.void]:
        """Where each sample starts: at whole steps from the first frame, and never across a gap."""
        recording, step = self.recording, self.windowing.step
        span = self.frames * self.windowing.snapshots
        if recording.duration / step > MAX_WINDOWS:
            raise UnsupportedError(f"a step of {step:g} s makes over {MAX_WINDOWS:,} samples")
        parts = []
        for index, stretch in enumerate(recording.stretches):
            begins = (stretch.start - recording.start) / SECOND
            ends = begins + stretch.frames / recording.rate
            steps = np.arange(math.floor(begins / step), math.ceil(ends / step))
            part = np.empty(steps.size, PLACE)
            part["time"] = recording.start + np.rint(steps * step * 1e6).astype("timedelta64[us]")
            part["frame"] = np.rint((part["time"] - stretch.start) / SECOND * recording.rate)
            part["stretch"] = index
            parts.append(part[(part["frame"] >= 0) & (part["frame"] + span <= stretch.frames)])
        if not any(part.size for part in parts):
            longest = max(stretch.frames for stretch in recording.stretches) / recording.rate
            raise InputError(
                f"{self._name} holds no whole window of {span / recording.rate:g} s on a step of "
                f"{step:g} s; its longest unbroken sound is {longest:.3g} s"
            )
        if len(parts) > 1:
            gaps = (recording.end - recording.start) / SECOND - recording.duration
            told = f"{len(parts) - 1:,} gap{'s' * (len(parts) > 2)} between files, {gaps:,.1f} s"
            log.info(f"The recording that starts with {self._name} has {told} in all.")
        return np.concatenate(parts)

    def __call__(self, places: NDArray[np.void]) -> Block:
        """`pressure`, `dead` and `clipped`. A window that can't be decoded is NaN, and so dead."""
        pressure = np.empty((places.size, *self._shape), np.complex64)
        swing = np.full((places.size, self.order.size), np.inf, np.float32)
        clipped = np.zeros(swing.shape, bool)
        samples, taper = np.empty((self.frames, self.recording.channels), np.float32), None
        if self.windowing.taper == "hann":
            taper = np.hanning(self.frames + 1)[:-1, None].astype(np.float32)
        with np.errstate(invalid="ignore", over="ignore"):
            for row, snapshot in np.ndindex(pressure.shape[:2]):
                stretch = self.recording.stretches[places["stretch"][row]]
                first = int(places["frame"][row]) + snapshot * self.frames
                try:
                    stretch.read(first, self.frames, samples)
                except UnreadableError:
                    pressure[row, snapshot] = np.nan
                    continue
                swings, clipping = swing_and_clipping(samples, self._bits)
                swing[row] = np.minimum(swing[row], swings[self.order])
                clipped[row] |= clipping[self.order]
                if taper is not None:
                    samples *= taper
                pressure[row, snapshot] = self._sum(samples)[:, self.order]
            dead = dead_channels(pressure, swing)
        return {"pressure": pressure, "dead": dead, "clipped": clipped & ~dead}
