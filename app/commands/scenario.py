"""`seaduct scenario`, and the `--set` option of every command that takes a scenario."""

import sys
from typing import Annotated

from cyclopts import App, Parameter

from seaduct.app.options import Flag

Settings = Annotated[
    list[str] | None,
    Parameter(
        name="--set",
        negative=(),
        json_list=False,
        help="Change one key of the scenario, as key=value. May be repeated.",
    ),
]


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
