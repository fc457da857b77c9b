"""Experiments that run a scenario many times."""
