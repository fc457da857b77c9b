"""What matters? How the error in range depends on a scenario's keys."""

from seaduct.studies.sensitivity.study import Sensitivity, sensitivity

__all__ = ["Sensitivity", "sensitivity"]
