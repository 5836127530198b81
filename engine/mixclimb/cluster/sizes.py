"""Sizes that the planner must know without importing FAISS."""

# FAISS itself uses no more.
SAMPLE_PER_CENTROID = 256
# The least that a census reads of each group.
SAMPLE_BYTES, SAMPLE_DOCUMENTS = 500_000, 300
