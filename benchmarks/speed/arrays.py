"""Matched field, tracks, studies and figures."""
