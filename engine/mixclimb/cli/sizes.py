"""Sizes, as the commands print them."""


def in_bytes(size: float) -> str:
    """Returns a number of bytes with three digits at most, as in 1.25 GB."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"
