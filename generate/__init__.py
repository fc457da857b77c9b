"""Datasets: their schema, their store, and their simulation from a scenario."""
