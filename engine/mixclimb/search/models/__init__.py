"""Models of how a loss depends on the mixture."""
