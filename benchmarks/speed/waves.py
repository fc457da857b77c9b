"""The solvers, on oceans that they were not tuned to."""
