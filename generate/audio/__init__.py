"""Sound files: their headers, their start times, and a recording that spans many of them."""

from seaduct.generate.audio.files import SoundFile, audio_files, open_sound
from seaduct.generate.audio.recording import Recording, Stretch

__all__ = ["Recording", "SoundFile", "Stretch", "audio_files", "open_sound"]
