"""`seaduct scenario`."""

import sys

from cyclopts import App

from seaduct.app.options import Flag, Settings


def register(app: App) -> None:
    @app.command
    def scenario(
        preset: str | None = None,
        /,
        *,
        overrides: Settings = None,
        resolved: Flag = False,
    ) -> None:
        """Print a commented scenario to edit, or check one.

        Parameters
        ----------
        preset
            A preset's name, a TOML file or an Acoustics Toolbox .env file. With none, the
            presets are listed.
        resolved
            Print it with its casts read and every default filled in.
        """
        from seaduct.scenarios import presets
        from seaduct.scenarios.printing import scenario_text

        if preset is None:
            print(*presets(), sep="\n")
        else:
            sys.stdout.write(scenario_text(preset, overrides, resolved))
