"""Simulated cruises, saved as the instruments would save them, with their truth."""
