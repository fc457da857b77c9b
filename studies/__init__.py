"""Studies that simulate a scenario to answer a question about it."""

from seaduct.studies.augmentation import Augmentation, augmentation
from seaduct.studies.coverage import Coverage, coverage
from seaduct.studies.papers.pair import PairPaper, pair_paper
from seaduct.studies.papers.vertical import VerticalPaper, vertical_paper
from seaduct.studies.sensitivity import Sensitivity, sensitivity

__all__ = [
    "Augmentation",
    "Coverage",
    "PairPaper",
    "Sensitivity",
    "VerticalPaper",
    "augmentation",
    "coverage",
    "pair_paper",
    "sensitivity",
    "vertical_paper",
]
