"""Oceans that change with range. Sound is carried outward only; backscatter is left out."""
