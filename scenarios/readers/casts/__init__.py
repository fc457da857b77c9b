"""Casts as instruments save them: a module for each maker, and the cleaning that all share."""
