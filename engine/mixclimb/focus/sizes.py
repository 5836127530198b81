"""How much text the choice holds at once. The planner imports this, so it needs no heavy library."""

SAMPLE_BYTES = 12_000_000
"""The text that one step chooses from. Of more than this, it sees a sample."""
EXCERPT_BYTES = 32_000
"""About as much of a long document as is looked at."""
USUAL_BYTES_PER_TOKEN = 3.5
