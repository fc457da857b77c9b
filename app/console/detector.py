"""The picker's settings as the page's form."""

from collections.abc import Mapping
from typing import Any, get_args

from seaduct.acoustics.checks import number
from seaduct.localize.picking.settings import Kind, Settings

_LABELS = {
    "kind": "Listen for",
    "threshold": "Threshold over the usual (dB)",
    "low": "Click band from (Hz)",
    "high": "Click band to (Hz)",
    "front": "Front hydrophone's channel",
    "rear": "Rear hydrophone's channel",
}


def _values(settings: Settings) -> dict[str, Any]:
    values = settings.kind, settings.threshold, *settings.band, *settings.channels
    return dict(zip(_LABELS, values, strict=True))


def form(settings: Settings) -> list[dict[str, Any]]:
    """Each field's name, label and value, and its choices if it has any."""
    choices = {"kind": get_args(Kind)}
    return [
        {"name": name, "label": _LABELS[name], "value": value, "choices": choices.get(name)}
        for name, value in _values(settings).items()
    ]


def changed(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """The settings with those fields filled in."""
    values = _values(settings) | dict(given)
    threshold, low, high, front, rear = (number(name, values[name]) for name in list(_LABELS)[1:])
    return Settings(values["kind"], threshold, (low, high), (int(front), int(rear)))
