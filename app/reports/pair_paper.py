"""The report of the two-hydrophone paper's experiments."""

from typing import TYPE_CHECKING

from seaduct.app.figures.pair_paper import NAMES, plot_averaging, plot_dive, plot_turn
from seaduct.app.figures.tracks import plot_track
from seaduct.app.reports.page import write_report
from seaduct.scenarios.readers.text import FilePath
from seaduct.studies.papers.pair import AVERAGED, PINGS, TURN, PairPaper, pair_paper

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client


def finding(study: PairPaper) -> str:
    """What averaging does to the intervals, and what following a whale gains."""
    averaged = study.stations[study.stations["pings"] == PINGS[-1]]
    held, dives = averaged.groupby("method")["range_held"].mean(), study.dives
    return (
        f"Over {PINGS[-1]} pings, the paper's average holds the true range in "
        f"{held['gauss-markov']:.0%} of its 95% intervals and the posterior in "
        f"{held['posterior']:.0%}; following a whale through its dive takes the depth error from "
        f"{dives['lone_depth_error'].median():.0f} m to "
        f"{dives['followed_depth_error'].median():.0f} m."
    )


def _beside(study: PairPaper) -> "pd.DataFrame":
    """A row for each station, with range / depth errors as text, in the paper's way."""
    table = study.stations
    rows = table.drop_duplicates("station").set_index("station")[["range", "bearing", "paper"]]
    for (method, pings), part in table.set_index("station").groupby(["method", "pings"]):
        for kind in "stated", "actual":
            pairs = zip(part[f"range_{kind}"], part[f"depth_{kind}"], strict=True)
            rows[f"{method} {pings} {kind}"] = [f"{a:,.0f}\xa0/\xa0{b:,.0f}" for a, b in pairs]
        rows[f"{method} {pings} held"] = part["range_held"]
    return rows.reset_index()


def study_pair_paper(
    out: FilePath,
    samples: int = 100,
    dives: int = 100,
    seed: int = 0,
    *,
    workers: int | None = None,
    scheduler: "str | Client | None" = None,
    progress: bool = False,
) -> PairPaper:
    """Run `seaduct.studies.pair_paper`, and write report.html and its tables in `out`."""
    study = pair_paper(
        samples, dives, seed, out=out, workers=workers, scheduler=scheduler, progress=progress
    )
    turn = study.turn[study.turn["method"] == "gauss-markov"].set_index("bearing")
    write_report(
        out,
        "pair_paper.html",
        study.stations,
        title="Two hydrophones: the paper's experiments, simulated",
        finding=finding(study),
        scenario=study.scenario,
        seed=seed,
        figures={
            "averaging": plot_averaging(study),
            "turn": plot_turn(study),
            "dive": plot_dive(study),
            "map": plot_track(study.example["followed"]),
        },
        tables={name: getattr(study, name) for name in ("averaging", "turn", "limits", "dives")},
        beside=_beside(study),
        names=NAMES,
        samples=study.samples,
        most=PINGS[-1],
        averaged=AVERAGED,
        turn=TURN,
        before=turn.loc[TURN.bearing],
        after=turn.loc[10.0],
        broadside=turn.iloc[-2],
        mean=study.dives.mean(),
        median=study.dives.median(),
    )
    return study
