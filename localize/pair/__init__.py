"""Locate a pulsed source from its direct and surface-reflected arrivals at two hydrophones."""
