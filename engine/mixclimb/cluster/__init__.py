"""Embedding documents and grouping them into clusters."""
