"""Scenarios, and the readers of files and recordings."""
