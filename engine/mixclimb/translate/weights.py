"""Reads which weights a server says are behind a model's name."""

from collections.abc import Awaitable, Callable
from typing import Any

Get = Callable[[str], Awaitable[dict[str, Any]]]
"""Gives the JSON object at a path beside /v1, which is empty if the server has none there."""


async def listed_weights(cards: list[dict[str, Any]], name: str, get: Get) -> str | None:
    """Finds the weights in a server's list of models. Times and random ids change at each start, and do not count."""
    by_name = {card.get("id"): card for card in cards}
    if name not in by_name and len(cards) != 1:
        return None
    card = by_name.get(name, cards[0])
    if card.get("parent"):
        # An adapter is only as much the same as the model under it.
        others = [each for each in cards if each is not card]
        return _joined(card.get("root"), await listed_weights(others, card["parent"], get))
    if card.get("owned_by") == "sglang":
        # Its root is only the name again.
        info = await get("/model_info") or await get("/get_model_info")
        return _joined(info.get("model_path"), info.get("weight_version"))
    if card.get("root"):
        return _joined(card["root"])
    if card.get("id") and card.get("owned_by") == card["id"]:
        # This is TGI, which answers to any name.
        return _joined(card["id"], (await get("/info")).get("model_sha"))
    return None if name in by_name else _joined(card.get("id"))


def _joined(*parts: object) -> str | None:
    return " at ".join(str(part).rstrip("/") for part in parts if part and part != "default") or None
