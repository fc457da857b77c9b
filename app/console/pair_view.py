"""A pair's picks and fixes, cut down to what the page draws."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from seaduct.acoustics import InputError
from seaduct.app.console import detector, sources
from seaduct.app.console.corrections import marks_of
from seaduct.app.console.fixes import ENDS
from seaduct.app.console.picks import REJECTED
from seaduct.app.console.rows import Columns, listed, seconds, series, take
from seaduct.app.console.waveform import MARGIN, outline
from seaduct.generate.results import OK
from seaduct.localize.picking import Pick

if TYPE_CHECKING:
    from seaduct.app.console.pair import PairWatch

_POINTS = 600
_RECENT = 10  # fixes, of which most must fail for the page to say why
_SHOWN = 30.0  # s for which the last pick stays on the waveform
_SPANS = 0.0005, 5.0  # s of waveform
_FRONT, _BETWEEN, _REAR = 3, 4, 5  # colours


def failures(own: Columns, words: list[str]) -> list[str]:
    """Why a source's last clicks gave no range, if most gave none."""
    recent = [words[int(code)] for code in own["status"][-_RECENT:]]
    cause, count = Counter(recent).most_common(1)[0]
    return [f"Heard, but no range. {cause.capitalize()}."] * (
        cause != OK and 2 * count > len(recent)
    )


def _against_time(fixes: Columns, name: str) -> list[dict[str, Any]]:
    """Each source's single pings with their intervals, and its followed path as a line."""
    found = []
    for number in np.unique(fixes["source"]):
        own, color = take(fixes, fixes["source"] == number), int(number) - 1
        value, low, high = (own[name + end] for end in ENDS)
        found.append(series(own["time"], value, color, 0, low=low, high=high))
        found.append(series(own["time"], own[f"followed_{name}"], color, 0, line=True))
    return found


def _plots(watch: "PairWatch", fixes: Columns, start: float, now: float) -> list[dict[str, Any]]:
    picks, depths = (
        watch.picks.rows.between(start, now, _POINTS),
        watch.depths.between(start, now, 200),
    )
    picks = take(picks, watch.picks.accepted(picks))
    names = {"front echo": "tau_1r1", "direct": "tau_21", "rear echo": "tau_2r2"}
    delays = [
        series(picks["time"], 1000 * picks[column], color, 2, name=name)
        for (name, column), color in zip(names.items(), (_FRONT, _BETWEEN, _REAR), strict=True)
    ]
    sensors = [
        series(depths["time"], depths[column], color, 1, name=name, line=True)
        for name, column, color in (("front", "depth_1", _FRONT), ("rear", "depth_2", _REAR))
    ]
    return [
        {"title": "Range from array (m)", "series": _against_time(fixes, "range"), "least": 20},
        {"title": "Delays (ms)", "series": delays, "least": 2},
        {"title": "Depth (m)", "series": _against_time(fixes, "depth"), "least": 20, "downward": 1},
        {"title": "Hydrophones (m)", "series": sensors, "least": 5, "downward": 1},
    ]


def view(watch: "PairWatch", start: float, now: float) -> dict[str, Any]:
    """The map, the readings and the plots."""
    share = watch.relocated  # read first: once it is None, the fixes are the new ones
    fixes, boat, advice = watch.fixes, watch.wake.shown(start, now), watch.advice
    history = fixes.rows.between(start, now, _POINTS)
    heard = sources.present(fixes.rows.between(now - sources.MEMORY, now), now)
    shown: list[dict[str, Any]] = [
        sources.shown(own, history, boat)
        | {"best": own is heard[0], "advice": advice.get(int(own["source"][0]), [])}
        for own in heard
    ]
    pose = [values[-1:] for values in fixes.array.between(now - 10, now).values()]
    array = np.concatenate(pose[1:])
    count = watch.picks.rows.count(now)
    last = watch.picks.rows.rows(count - 1, count)["time"].tolist()
    quiet = not last or now - last[0] > _SHOWN
    result = {
        "kind": "pair",
        "boat": boat,
        "array": listed(array.reshape(2, 2), 6) if np.isfinite(array).sum() == 4 else None,
        "moorings": [],
        "sources": sorted(shown, key=lambda source: source["color"]),
        "heard": last[0] if last else None,
        "count": count,
        "advice": advice.get(0, []),
        "plots": _plots(watch, history, start, now),
        "wave": f"{int(now) if quiet else last} {watch.edits}",
        "settings": detector.form(watch.settings),
        "cast": watch.cast,
    }
    if share is not None:
        result["busy"] = f"Locating again, {share:.0%}"
    return result


def _chosen(watch: "PairWatch", now: float, at: float | None, step: int) -> Pick | None:
    """The pick `step` on from the one nearest `at`; without `at`, the last one of late."""
    rows = watch.picks.rows
    if at is None:
        near = take(rows.between(now - _SHOWN, now), slice(-1, None))
    else:
        first = max(rows.count(at) - 1, 0)
        apart = np.abs(rows.rows(first, first + 2)["time"] - at)
        row = min(max(first + int(apart.argmin()) + step, 0), len(rows) - 1) if apart.size else 0
        near = rows.rows(row, row + 1)
    return next(iter(watch.picks.picks(near)), None)


def _words(watch: "PairWatch", pick: Pick) -> str:
    time, fixes = float(seconds(pick.time)), watch.fixes
    near = fixes.rows.between(time - 0.01, time + 0.01)
    fix, outcome = take(near, near["id"] == pick.id), pick.status
    if fix["id"].size and (outcome := fixes.words.texts[int(fix["status"][0])]) == OK:
        outcome = f"{fix['range'][0]:.0f} m off, {fix['depth'][0]:.0f} m deep"
    corrected = pick.id in watch.corrections.originals and pick.status != REJECTED
    return f"S{pick.source}{' corrected' * corrected} · {outcome} · {pick.snr:.0f} dB"


def wave(
    watch: "PairWatch",
    now: float,
    at: float | None,
    step: int,
    start: float | None,
    stop: float | None,
) -> dict[str, Any]:
    """A pick's audio and marks, from `start` to `stop` seconds after it; or the last second's."""
    pick, settings, shown = _chosen(watch, now, at, step), watch.settings, None
    origin, span, band = now, (-1.2, -0.2), settings.band
    if pick:
        origin, marks = float(seconds(pick.time)), np.array(marks_of(pick))
        latest = 2 * np.nan_to_num([pick.depth_1, pick.depth_2]) / 1500 + marks[::2]  # an echo's
        first, last = np.nanmin(marks), np.where(np.isnan(marks), latest.repeat(2), marks).max()
        margin = 0.01 + 0.12 * (last - first)
        span = first - margin, last + margin
        if pick.kind == "ping" and (pulse := watch.scenario.signal.pulse):
            band = 0.8 * pulse.frequency.centre, 1.2 * pulse.frequency.centre
        shown = {"id": pick.id, "time": origin, "marks": listed(marks, 7), "used": pick.accepted}
        shown |= {"edited": pick.id in watch.corrections.originals, "words": _words(watch, pick)}
    if start is not None and stop is not None:
        if not _SPANS[0] <= stop - start <= _SPANS[1] or math.fabs(start) > 60:
            raise InputError(f"the waveform shows from {_SPANS[0]:g} to {_SPANS[1]:g} s")
        span = start, stop
    sounds = watch.feed.audio(origin + span[0] - MARGIN, origin + span[1] + MARGIN)
    channels = outline(sounds, origin, span, settings.channels, band)
    return {"from": span[0], "to": span[1], "channels": channels, "pick": shown}
