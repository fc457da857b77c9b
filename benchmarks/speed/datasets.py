"""Datasets, simulated cruises and trained models."""
