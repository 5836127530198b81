"""Sizes that the planner must know without importing FAISS."""

# FAISS itself uses no more.
SAMPLE_PER_CENTROID = 256
