"""The default method: replicas learned from the samples, and a network that reads their matches."""
