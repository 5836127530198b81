"""What a round spends on a corpus before any model trains, at rates that were measured on one core."""

from mixclimb.api.data import Embedder
from mixclimb.api.training import Compute

READ_BYTES_PER_SECOND = 7e6
"""Of text that is scanned, and searched for copies and for overlaps with the tasks."""
EMBEDDED_PER_SECOND = {"static": 1800, "full": 15}
"""Documents, with the default embedder."""

_HOUR = 3600


def hours_to_read(text_bytes: int) -> float:
    return text_bytes / READ_BYTES_PER_SECOND / _HOUR


def hours_to_embed(documents: int, embedder: Embedder, compute: Compute) -> float | None:
    """Returns the hours of one core, or None on a device or for another network than the default."""
    if documents and (compute.devices or (embedder.mode == "full" and embedder != Embedder())):
        return None
    return documents / EMBEDDED_PER_SECOND[embedder.mode] / _HOUR
