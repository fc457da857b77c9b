"""Follow a moving source in time: a smoother that ships and whales share, and the ship's track."""
