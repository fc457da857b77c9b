"""Seaduct beside KRAKEN, BELLHOP and RAM."""
