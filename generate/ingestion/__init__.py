"""Recorded sound to a dataset: spectra, flags, labels from a track, and AIS exclusion."""
