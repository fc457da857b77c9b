"""`seaduct plot`: each module here has a `register(app)` that adds its figures to the group."""

import importlib
import pkgutil

from cyclopts import App


def register(app: App) -> None:
    """Add the `plot` group."""
    group = App(name="plot", help="Draw a figure, as PNG, SVG or PDF.")
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}").register(group)
    app.command(group)
