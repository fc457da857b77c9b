"""The field console: a local web page that tracks live input, or replays a log."""

from seaduct.app.console.launch import Console, console

__all__ = ["Console", "console"]
