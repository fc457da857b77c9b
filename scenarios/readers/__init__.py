"""Users' files: tables, casts, charts and Acoustics Toolbox cases."""

from seaduct.scenarios.readers.saving import check_output, replacing, write_table
from seaduct.scenarios.readers.table import Table, read_table

__all__ = ["Table", "check_output", "read_table", "replacing", "write_table"]
