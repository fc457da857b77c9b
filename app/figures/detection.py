"""The chance of hearing and of locating a pulse, against range."""

from matplotlib.figure import Figure

from seaduct.app.figures.style import COLORS, check_figure_path, finish, new_figure, plain
from seaduct.generate import detection_chance
from seaduct.scenarios import Overrides, ScenarioLike
from seaduct.scenarios.readers.text import FilePath
from seaduct.scenarios.transect import opened


def plot_detection(
    scenario: ScenarioLike,
    out: FilePath | None = None,
    range: float | None = None,
    samples: int = 100,
    *,
    overrides: Overrides = None,
) -> Figure:
    """Draw `detection_chance` for a sperm whale, and for the scenario's pinger if it has one."""
    loaded, name, files = opened(scenario, overrides)
    if out is not None:
        check_figure_path(out, files)
    figure, axes = new_figure()
    kinds = {"Pinger": False} if loaded.signal.pulse else {}
    for color, (label, whale) in zip(COLORS, (kinds | {"Sperm whale": True}).items(), strict=False):
        chance = detection_chance(loaded, whale, range, samples)
        for column, line in ("heard", "--"), ("located", "-"):
            percent = 100 * chance[column]
            axes.plot(
                chance["range"] / 1000, percent, line, color=color, label=f"{label}, {column}"
            )
    axes.set(xlabel="Range (km)", ylabel="Chance for one pulse (%)", xlim=(0, None), ylim=(0, 102))
    axes.set_title(f"{plain(name)}: detection on station, simulated over {samples:,} draws")
    axes.legend()
    return finish(figure, out, files)
