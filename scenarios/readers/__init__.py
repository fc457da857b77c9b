"""Users' files: tables, casts, charts, tracks, AIS, depth logs and Acoustics Toolbox cases."""

from seaduct.scenarios.readers.casts.cast import Cast, read_cast, read_casts, write_cast
from seaduct.scenarios.readers.charts.chart import Chart
from seaduct.scenarios.readers.charts.reading import is_chart, read_chart
from seaduct.scenarios.readers.extension import extend_profile
from seaduct.scenarios.readers.saving import check_output, check_outputs, replacing, write_table
from seaduct.scenarios.readers.table import Table, read_table
from seaduct.scenarios.readers.toolbox.case import ToolboxCase, read_bty, read_env
from seaduct.scenarios.readers.toolbox.writing import write_env
from seaduct.scenarios.readers.tracks.ais import Traffic, read_ais
from seaduct.scenarios.readers.tracks.depths import DepthLog, read_depths
from seaduct.scenarios.readers.tracks.nmea import Fix, NmeaParser
from seaduct.scenarios.readers.tracks.reading import read_track
from seaduct.scenarios.readers.tracks.track import Track

__all__ = [
    "Cast",
    "Chart",
    "DepthLog",
    "Fix",
    "NmeaParser",
    "Table",
    "ToolboxCase",
    "Track",
    "Traffic",
    "check_output",
    "check_outputs",
    "extend_profile",
    "is_chart",
    "read_ais",
    "read_bty",
    "read_cast",
    "read_casts",
    "read_chart",
    "read_depths",
    "read_env",
    "read_table",
    "read_track",
    "replacing",
    "write_cast",
    "write_env",
    "write_table",
]
