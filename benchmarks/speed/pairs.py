"""Picking, locating and the console."""
