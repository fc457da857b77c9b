"""Bathymetry charts: grids of depth over latitude and longitude."""
