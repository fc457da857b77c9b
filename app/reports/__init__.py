"""Studies written up as one self-contained HTML page, with their results as a CSV file."""

from seaduct.app.reports.augmentation import study_augmentation
from seaduct.app.reports.coverage import study_coverage
from seaduct.app.reports.demo import run_demo
from seaduct.app.reports.pair_paper import study_pair_paper
from seaduct.app.reports.sensitivity import study_sensitivity
from seaduct.app.reports.vertical import study_vertical_paper

__all__ = [
    "run_demo",
    "study_augmentation",
    "study_coverage",
    "study_pair_paper",
    "study_sensitivity",
    "study_vertical_paper",
]
