"""`seaduct study`: each module here has a `register(app)` that adds its study to the group."""

import importlib
import pkgutil

from cyclopts import App


def register(app: App) -> None:
    """Add the `study` group."""
    group = App(name="study", help="Answer a question about a scenario by simulating it.")
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}").register(group)
    app.command(group)
