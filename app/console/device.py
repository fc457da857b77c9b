"""Audio from a sound device, through PortAudio."""

import queue
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.app.console.clock import TOLERANCE
from seaduct.app.console.health import reason
from seaduct.app.console.rows import moment, seconds

if TYPE_CHECKING:
    from seaduct.app.console.live import Live

BLOCK = 0.05  # s
_STALLED = 2.0  # s without a block, after which the device is opened again
_HELD = 1200  # blocks that may wait for a slow disk


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise InputError(
            "a sound device needs the PortAudio library, which is not installed (on Debian it is "
            "libportaudio2); --audio follows a file that another program records, and needs none"
        ) from None
    except Exception as error:  # the import starts PortAudio, and raises its own class of error
        raise InputError(f"the sound system won't start: {error}") from None
    return sounddevice


class Device:
    """The input whose name holds `name`, or has that number, or the "default" one.

    `rate` is in hertz, by default the device's own.
    """

    def __init__(self, name: str, rate: int | None, channels: int) -> None:
        self._audio, self._channels = _portaudio(), channels
        wanted = None if name == "default" else int(name) if name.isdigit() else name
        try:
            found = self._audio.query_devices(wanted, "input")
            self._rate = rate or round(found["default_samplerate"])
            self._audio.check_input_settings(wanted, channels, "float32", samplerate=self._rate)
        except (ValueError, self._audio.PortAudioError) as error:
            inputs = [one for one in self._audio.query_devices() if one["max_input_channels"]]
            known = ", ".join(f"{one['index']}: {one['name']}" for one in inputs) or "none"
            raise InputError(
                f"can't record {channels} channels from the device {name!r}: "
                f"{' '.join(str(error).split())}. The inputs are: {known}"
            ) from None
        # Numbers change when a device is plugged in again, so it is found by name from now on.
        self._name = f"{found['name']}, {self._audio.query_hostapis(found['hostapi'])['name']}"

    def _number(self) -> int:
        """The device's present number. ALSA's names hold the card's, which may have changed too."""
        with suppress(ValueError):
            return int(self._audio.query_devices(self._name, "input")["index"])
        words = re.sub(r"(?<=\(hw:)\d+", " ", self._name)  # sounddevice seeks each word in turn
        return int(self._audio.query_devices(words, "input")["index"])

    def run(self, live: "Live") -> None:
        """Record until the console stops."""
        while not live.stop.is_set():
            try:
                self._stream(live)
            except (OSError, ValueError, self._audio.PortAudioError) as error:
                live.lose_audio(f"lost: {reason(error)}")
                live.stop.wait(0.5)
                with suppress(self._audio.PortAudioError):  # it lists devices only as it starts
                    self._audio._terminate()
                with suppress(self._audio.PortAudioError):
                    self._audio._initialize()

    def _stream(self, live: "Live") -> None:
        blocks: queue.Queue[tuple[float, Any, bool]] = queue.Queue(_HELD)
        dropped = False

        def heard(samples: Any, frames: int, times: Any, status: Any) -> None:
            nonlocal dropped
            try:
                began = time.time() - frames / self._rate
                blocks.put_nowait((began, samples.copy(), dropped or status.input_overflow))
                dropped = False
            except queue.Full:
                dropped = True

        with self._audio.InputStream(
            device=self._number(),
            samplerate=self._rate,
            channels=self._channels,
            dtype="float32",
            blocksize=round(BLOCK * self._rate),
            latency="high",
            callback=heard,
        ):
            live.await_gps()
            start, frames = None, 0
            while not (live.stop.is_set() and blocks.empty()):
                try:
                    began, samples, broken = blocks.get(timeout=_STALLED)
                except queue.Empty:
                    raise OSError("the device sends nothing") from None
                began += live.clock.offset
                if broken:
                    live.audio_lamp.note("samples were dropped")
                # Time comes from counting frames, but for a break, or a clock that GPS put on.
                if start is None or broken or began - live.logged > TOLERANCE:
                    start, frames = moment(max(began, live.logged + 0.002)), 0
                at = start + np.timedelta64(frames * 10**9 // self._rate, "ns")
                frames += len(samples)
                live.clock.hear_audio(float(seconds(at)) + len(samples) / self._rate)
                live.hear(at, self._rate, samples, "PCM_24")
