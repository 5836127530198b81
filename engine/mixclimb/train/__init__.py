"""Building and training language models."""
