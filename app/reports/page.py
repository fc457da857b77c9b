"""Fill a report's template. Every value is escaped, and figures are embedded as images."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from seaduct.app.figures.style import figure_svg, save_figure
from seaduct.scenarios import Scenario
from seaduct.scenarios.printing import scenario_text
from seaduct.scenarios.readers import replacing, write_table
from seaduct.scenarios.readers.text import FilePath

if TYPE_CHECKING:
    import pandas as pd


def _image(figure: Figure) -> str:
    """A data URL, which keeps one figure's ids apart from another's."""
    svg = figure_svg(figure)
    figure.set_layout_engine(None)  # the PDF keeps this layout, which took most of the time
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _shown(value: Any, form: str) -> str:
    return format(value, form) if value is not None and value == value else "–"


def listed(words: Iterable[str]) -> str:
    """Words as a sentence lists them: "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def render(template: str, **values: Any) -> str:
    """The page of a template in this folder, each of which extends `page.html`."""
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters.update(image=_image, shown=_shown)
    return environment.get_template(template).render(values)


def write_report(
    out: FilePath,
    template: str,
    results: "pd.DataFrame",
    *,
    title: str,
    finding: str,
    scenario: Scenario,
    seed: int,
    figures: Mapping[str, Figure] | None = None,
    tables: "Mapping[str, pd.DataFrame] | None" = None,
    **values: Any,
) -> None:
    """End a study: write results.csv and report.html in its folder, the page last.

    Each of `figures` is also saved as figures/NAME.pdf, and each of `tables` as NAME.csv. The
    template gets `results`, `figures`, `tables` and the other `values`.
    """
    page = render(
        template,
        title=title,
        finding=finding,
        scenario=scenario_text(scenario, None, True),
        seed=seed,
        results=results,
        figures=figures,
        tables=tables,
        **values,
    )
    for name, table in {**(tables or {}), "results": results}.items():
        write_table(Path(out, f"{name}.csv"), table)
    for name, figure in (figures or {}).items():
        save_figure(figure, Path(out, "figures", f"{name}.pdf"))
    with replacing(Path(out, "report.html")) as temporary:
        temporary.write_text(page, encoding="utf-8")
