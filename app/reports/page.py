"""Fill a report's template. Every value is escaped, and figures are embedded as images."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from seaduct.app.figures.style import figure_svg


def _image(figure: Figure) -> str:
    """A data URL, which keeps one figure's ids apart from another's."""
    return "data:image/svg+xml;base64," + base64.b64encode(figure_svg(figure).encode()).decode()


def _shown(value: float, form: str) -> str:
    return format(value, form) if value == value else "–"


def render(template: str, **values: Any) -> str:
    """The page of a template in this folder, each of which extends `page.html`."""
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters.update(image=_image, shown=_shown)
    return environment.get_template(template).render(values)
