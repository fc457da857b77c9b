"""Scenario files: their schema, distributions and presets, and the files that they name."""
