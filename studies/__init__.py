"""Studies that simulate a scenario to answer a question about it."""

from seaduct.studies.coverage import Coverage, coverage

__all__ = ["Coverage", "coverage"]
