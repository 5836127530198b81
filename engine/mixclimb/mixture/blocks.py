"""Where a deck is cut into blocks. The cuts never move, so a deeper deck adds blocks and changes none."""

from collections.abc import Iterator

# Blocks double in size, so that a small run reads little and a large one names few files.
FIRST_BLOCK_TOKENS = 1 << 15
LARGEST_BLOCK_TOKENS = 1 << 26


def block_spans(tokens: int) -> Iterator[tuple[int, int]]:
    """Yields the start and the end of each block that the first `tokens` of a deck touch."""
    start = 0
    while start < tokens:
        end = start + min(max(start, FIRST_BLOCK_TOKENS), LARGEST_BLOCK_TOKENS)
        yield start, end
        start = end


def whole_blocks(tokens: int) -> int:
    """Rounds a depth up to the end of its block."""
    return max((end for _, end in block_spans(tokens)), default=0)


def block_path(seed: int, group: int, block: int) -> str:
    return f"seed-{seed}/group-{group}/{block:05}.npy"
