"""Learn ranges from vertical arrays: features, tilt, models and scores."""
