"""The fixes of the picks so far, from one run of the streaming locator."""

import math
from collections.abc import Sequence

import numpy as np

from seaduct.app.console.boat import Wake
from seaduct.app.console.feed import Feed
from seaduct.app.console.picks import REVISED, Words
from seaduct.app.console.rows import Rows, seconds
from seaduct.localize.pair.fixes import QUANTITIES
from seaduct.localize.pair.live import Locator
from seaduct.localize.picking import Pick, pick_table
from seaduct.scenarios import Scenario

ENDS = "", "_low", "_high"
SINGLE = tuple(name + end for name in QUANTITIES for end in ENDS)
FOLLOWED = tuple(f"followed_{name}" for name in SINGLE)
_POSE = "heading", "array_latitude", "array_longitude", "starboard_probability"


class FixRows:
    """`rows` has a fix for each pick, and `array` both hydrophones' places at each GPS fix."""

    def __init__(self, scenario: Scenario, feed: Feed, wake: Wake) -> None:
        self._locator, self._feed, self._wake = Locator(scenario), feed, wake
        self.rows, self.words = Rows("id", "source", "status", *SINGLE, *FOLLOWED, *_POSE), Words()
        self.array = Rows("latitude", "longitude", "rear_latitude", "rear_longitude")
        self._moved = -math.inf

    def move(self, until: float) -> None:
        """Tow the array along the boat's track up to that time."""
        boat = self._wake.rows.between(self._moved, until)
        if not boat["time"].size:
            return
        self._moved, time = boat["time"][-1], np.rint(boat["time"] * 1e6).astype("datetime64[us]")
        depths = self._feed.depths(time)
        pose = self._locator.move(time, boat["latitude"], boat["longitude"], *depths)
        front = {"time": boat["time"], "latitude": pose.latitude, "longitude": pose.longitude}
        self.array.add(
            front | dict(zip(("rear_latitude", "rear_longitude"), pose.rear, strict=True))
        )

    def put(self, picks: Sequence[Pick]) -> None:
        """Replace the fixes of these picks. One that isn't accepted has none."""
        if not picks:
            return
        earliest = float(seconds(min(pick.time for pick in picks)))
        self.rows.remove("id", [pick.id for pick in picks], earliest - REVISED)
        if accepted := sorted((pick for pick in picks if pick.accepted), key=lambda p: p.time):
            table = pick_table(accepted)
            found = self._locator.feed(table)
            columns = {name: found[name].to_numpy() for name in (*SINGLE, *FOLLOWED, *_POSE)}
            columns |= {"time": seconds(table["time"]), "source": table["source"]}
            status = list(map(self.words.code, found["status"]))
            self.rows.add(columns | {"id": [pick.id for pick in accepted], "status": status})
