"""What OpenAI-compatible servers differ in: the fields of a request that some of them refuse."""

import re
from collections.abc import Set

from mixclimb.api.options import Options

# A reasoning model's limit covers its thoughts too, which come before the first word of its reply.
THINKING_TOKENS = 8192

_DISPENSABLE = ("temperature", "seed", "logprobs")
_REFUSAL = re.compile(r"unsupported|unknown|unrecogni[sz]ed|unexpected|deprecated|not (support|allow|permit|enable)")


def in_dialect(fields: Options, refused: Set[str]) -> Options:
    """Returns a request's fields for a server that has refused some of them."""
    kept = {name: value for name, value in fields.items() if name not in refused}
    return kept | {"max_completion_tokens": fields["max_tokens"] + THINKING_TOKENS} if "max_tokens" in refused else kept


def refused_in(error: str) -> set[str]:
    """Returns the fields that a server's error says it does not take, of those that a request can do without."""
    if not _REFUSAL.search(error := error.lower()):
        return set()
    words = set(re.findall(r"\w+", error))
    return words & {*_DISPENSABLE, *(["max_tokens"] if "max_completion_tokens" in words else [])}
