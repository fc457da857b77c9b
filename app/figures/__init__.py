"""Figures, one module a subject, all in the style of `style`."""
