"""A cruise with two towed hydrophones: what they hear, and the truth of each pulse."""

import heapq
import logging
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from seaduct.acoustics import InputError, Ocean
from seaduct.acoustics.checks import Complexes, Floats, Singles
from seaduct.generate.rehearsal import boat, sources, voices
from seaduct.generate.rehearsal.noise import Noise
from seaduct.generate.rehearsal.pulses import MARGIN, Arrivals, Channel, arrivals, roughened
from seaduct.generate.rehearsal.sources import Source
from seaduct.generate.rehearsal.voices import FOUND_AT
from seaduct.scenarios import Scenario
from seaduct.scenarios.pair import DELAYS, roughness
from seaduct.scenarios.plane import Plane, toward
from seaduct.scenarios.streams import generator

RATE = 100_000
FULL_SCALE = 10 ** (145 / 20)  # µPa; the gain is turned down for a source that would clip it
_TRIES, _CHECKS = 60, 7  # draws of a source, and the times at which each must be heard
_FAINTEST = 1e-3  # of the noise power; a weaker arrival is left out
_log = logging.getLogger(__name__)

_Piece = tuple[int, int, Floats]  # a channel, the index of a first sample, and samples


class _Reception(NamedTuple):
    """One pulse at the hydrophone at `place`: its rays, with each one's spectrum and SNR."""

    place: complex
    source_depth: float
    rays: Arrivals
    spectra: Complexes
    ratios: Floats


class TowedCruise:
    """A pinger, or that many `whales`, heard for `duration` seconds at `rate` hertz."""

    def __init__(
        self, scenario: Scenario, plane: Plane, duration: float, rate: int, whales: int, seed: int
    ) -> None:
        self.scenario, self.plane, self.rate, self.seed = scenario, plane, rate, seed
        self.duration = duration
        self.values = next(scenario.rows(1, seed))
        self.side = generator(seed, "side").choice([-1.0, 1.0])
        rng = generator(seed, "voyage")
        self.voyage = boat.voyage(scenario, self.values, plane, duration, self.side, rng)
        self.sources = [self._heard(index, whales > 0) for index in range(max(whales, 1))]
        self.rows: list[dict[str, Any]] = []

    def _ocean(self, distance: float) -> Ocean:
        return self.scenario.ocean_at(self.values | {"source.range": distance})

    def _draws(self, index: int, is_whale: bool) -> Iterator[Source]:
        """Sources from the scenario. The first one lies on the side to which the boat turns."""
        front, rear = self.voyage.phones[:, 0]
        ahead = (front - rear) / abs(front - rear) if front != rear else toward(0)
        for turn, drawn in enumerate(self.scenario.rows(_TRIES, self.seed, index * _TRIES)):
            own = ("source.", "signal.pulse.")
            values = self.values | {key: drawn[key] for key in drawn if key.startswith(own)}
            if (path := self.scenario.open_path(values)) is None:
                continue
            rng = generator(self.seed, f"source {index}", turn)
            side = self.side if index == 0 else rng.choice([-1, 1])
            swing = np.exp(-1j * side * math.radians(values["source.bearing"]))
            start = complex(front + values["source.range"] * ahead * swing)
            if is_whale:
                source = sources.whale(values, start, self.duration, path.source_bottom_depth, rng)
            else:
                source = sources.pinger(values, start, self.duration, rng)
            if (top := source.voice.band[1]) >= self.rate / 2:
                raise InputError(
                    f"a rate of {self.rate:,} Hz is too low for sound up to {top:,.0f} Hz"
                )
            if source.times.size:
                yield source

    def _heard(self, index: int, is_whale: bool) -> Source:
        """A draw that can be located all along, or else one that can for the longest.

        Sources that start clear of the array, and whales early in a dive, are tried first.
        """
        front, rear = self.voyage.phones[:, 0]
        best: tuple[int, Source] | None = None
        for wanted in True, False:
            for source in self._draws(index, is_whale):
                close = abs(source.places[0] - front) < 3 * abs(front - rear)
                if wanted == (close or (is_whale and source.depths[0] > sources.FORAGING / 2)):
                    continue
                if (count := self._locatable(source, is_whale)) == _CHECKS:
                    return source
                best = best if best and best[0] >= count else (count, source)
        if best is None:
            raise InputError("source.depth puts the source in the seabed in every draw")
        _log.info("Source %d is at times faint, in shadow, or overlapped by its echo.", index + 1)
        return best[1]

    def _locatable(self, source: Source, is_whale: bool) -> int:
        """How many of a few evenly spread pulses could give a fix, before the first that can't."""
        channel, rng = Channel(self._ocean(0.0), source.voice, self.rate), generator(0, "check")
        least = max(self.values["pair.resolution"], source.voice.window)
        loud = 0 if "signal.snr" in self.values else 10 ** ((FOUND_AT[is_whale] + 3) / 10)
        for count, pulse in enumerate(np.linspace(0, source.times.size - 1, _CHECKS).astype(int)):
            for *_, rays, _, ratios in self._receive(source, pulse, channel, 0.0, rng):
                apart = rays.first_time(1) - rays.first_time(0) >= least
                if not (apart and min(ratios[rays.first(0)], ratios[rays.first(1)]) > loud):
                    return count
        return _CHECKS

    def _receive(
        self, source: Source, pulse: int, channel: Channel, height: float, rng: np.random.Generator
    ) -> list[_Reception]:
        """One pulse at each hydrophone, under waves of RMS `height`."""
        sent, place, voice = source.times[pulse], source.places[pulse], source.voice
        second = sent + abs(self.voyage.at(sent)[0][0] - place) / 1500
        towing = float(np.interp(second, self.voyage.seconds, self.voyage.towing))
        noise = voices.still_noise(channel.frequency, self.values["pair.sea_state"])
        noise += towing**2 * voices.flow_noise(channel.frequency)
        phones, depths = self.voyage.at(second)
        distances = np.maximum(abs(phones - place), 0.01)
        ocean = self._ocean(float(distances[0]))
        depth = min(float(source.depths[pulse]), float(ocean.bottom_at(0)))
        east, north, down = source.facings[pulse]
        heard = []
        for phone, distance, own in zip(phones, distances, depths, strict=True):
            own = min(own, float(ocean.bottom_at(distance)))
            (flat,) = arrivals(ocean, voice.frequency, depth, distance, own)
            rays = roughened(flat, ocean, voice.frequency, depth, height, rng)
            ahead = (complex(east, -north) * (phone - place)).real / distance
            spectra = channel.spectra(rays, ahead, down)
            ratios = channel.signal_to_noise(spectra, noise)
            heard.append(_Reception(phone, depth, rays, spectra, ratios))
        return heard

    def _sounds(self, index: int) -> Iterator[tuple[float, list[_Piece]]]:
        """For each pulse, a time before all of its sound, and that sound."""
        source, rate = self.sources[index], self.rate
        channel = Channel(self._ocean(0.0), source.voice, rate)
        frequency, height = channel.frequency, float(roughness(self.values["pair.sea_state"]))
        # The recorder's filters: the amplifier's, and one against aliasing.
        passed = rate * voices.response(frequency) / (1 + (frequency / (0.45 * rate)) ** 40)
        for pulse, sent in enumerate(source.times.tolist()):
            rng = generator(self.seed, f"waves {index}", pulse)
            front, rear = both = self._receive(source, pulse, channel, height, rng)
            scale = 1.0
            if front.ratios.size:
                ratio = front.ratios[front.rays.first(0) or 0]
                if "signal.snr" in self.values:
                    scale = 10 ** (self.values["signal.snr"] / 10) / ratio
                self._note(index, pulse, front, rear, ratio * scale)
            pieces: list[_Piece] = []
            for phone, one in enumerate(both):
                audible = one.ratios * scale > _FAINTEST
                times = sent + one.rays.time[audible]
                firsts = np.floor((times - MARGIN) * rate).astype(int)
                delays = np.exp(-2j * np.pi * np.outer(times - firsts / rate, frequency))
                spectra = math.sqrt(scale) * one.spectra[audible] * passed * delays
                waves = np.fft.irfft(np.pad(spectra, ((0, 0), (1, 0))))
                pieces += [(phone, *piece) for piece in zip(firsts.tolist(), waves, strict=True)]
            yield sent - MARGIN, pieces

    def _note(
        self, index: int, pulse: int, front: _Reception, rear: _Reception, ratio: float
    ) -> None:
        """Keep a pulse's truth, if it reaches the front hydrophone while the recorder runs."""
        source = self.sources[index]
        second = source.times[pulse] + front.rays.time[front.rays.first(0) or 0]
        if second >= self.duration:
            return
        direct, echo = (np.array([one.rays.first_time(n) for one in (front, rear)]) for n in (0, 1))
        delays = echo[0] - direct[0], direct[1] - direct[0], echo[1] - direct[1]
        away = source.places[pulse] - front.place
        bearing = math.degrees(np.angle((front.place - rear.place) * np.conj(away)))
        latitude, longitude = self.plane.degrees(source.places[pulse])
        self.rows.append(
            {
                "time": second,
                "source": index + 1,
                **dict(zip(DELAYS, np.round(delays, 9), strict=True)),
                "range": round(abs(away), 2),
                "depth": round(front.source_depth, 2),
                "bearing": round(abs(bearing), 3),
                "side": "starboard" if bearing > 0 else "port",
                "latitude": round(float(latitude), 7),
                "longitude": round(float(longitude), 7),
                "snr": round(10 * math.log10(ratio), 2),
            }
        )

    def full_scale(self) -> float:
        """In µPa: enough for the nearest pulse, on its axis, with its echo on top."""
        loudest = FULL_SCALE
        if "signal.snr" in self.values:
            return 10 ** (max(self.values["signal.snr"], 20) / 20) * FULL_SCALE / 30
        for source in self.sources:
            for places, depths in zip(self.voyage.phones, self.voyage.depths, strict=True):
                across = np.interp(source.times, self.voyage.seconds, places) - source.places
                down = np.interp(source.times, self.voyage.seconds, depths) - source.depths
                nearest = np.hypot(abs(across), down).min(initial=np.inf)
                loudest = max(loudest, 4 * 10 ** (source.voice.level / 20) / max(nearest, 1))
        return loudest

    def audio(self) -> Iterator[Singles]:
        """A second at a time, as (sample, channel) in parts of full scale. It fills `rows`."""
        rate, sea_state = self.rate, self.values["pair.sea_state"]

        def noise(name: str, density: Any) -> Noise:
            return Noise(
                self.seed, name, rate, rate // 2, lambda f: density(f) * voices.response(f) ** 2, 2
            )

        still = noise("sea", lambda frequency: voices.still_noise(frequency, sea_state))
        flow, full = noise("flow", voices.flow_noise), self.full_scale()
        each = map(self._sounds, range(len(self.sources)))
        sounds = heapq.merge(*each, key=lambda sound: sound[0])
        pieces: list[_Piece] = []
        reached, total = -math.inf, round(self.duration * rate)
        for start in range(0, total, rate):
            count, second = min(rate, total - start), start // rate
            block = still(start, count)
            if (towing := self.voyage.towing[second : second + 2]).any():
                block += flow(start, count) * np.linspace(towing[0], towing[1], rate)[:count]
            while reached < second + 1:
                reached, more = next(sounds, (math.inf, []))
                pieces += more
            for phone, first, samples in pieces:
                low, high = max(first, start), min(first + samples.size, start + count)
                if low < high:
                    block[phone, low - start : high - start] += samples[low - first : high - first]
            pieces = [piece for piece in pieces if piece[1] + piece[2].size > start + count]
            yield block.T / np.float32(full)

    def depth_log(self) -> Floats:
        """What the two depth sensors read each second, as (sensor, second)."""
        rng, depths = generator(self.seed, "depth sensors"), self.voyage.depths
        bias = self.values["pair.depth_bias"] * rng.standard_normal((2, 1))
        return depths + bias + self.values["pair.depth_error"] * rng.standard_normal(depths.shape)
