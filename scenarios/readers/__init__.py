"""Users' files: tables, casts, charts and Acoustics Toolbox cases."""

from seaduct.scenarios.readers.casts.cast import Cast, read_cast, read_casts, write_cast
from seaduct.scenarios.readers.charts.chart import Chart
from seaduct.scenarios.readers.charts.reading import is_chart, read_chart
from seaduct.scenarios.readers.extension import extend_profile
from seaduct.scenarios.readers.saving import check_output, replacing, write_table
from seaduct.scenarios.readers.table import Table, read_table
from seaduct.scenarios.readers.toolbox.case import ToolboxCase, read_bty, read_env
from seaduct.scenarios.readers.toolbox.writing import write_env

__all__ = [
    "Cast",
    "Chart",
    "Table",
    "ToolboxCase",
    "check_output",
    "extend_profile",
    "is_chart",
    "read_bty",
    "read_cast",
    "read_casts",
    "read_chart",
    "read_env",
    "read_table",
    "replacing",
    "write_cast",
    "write_env",
    "write_table",
]
