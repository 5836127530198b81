"""Makes many requests side by side, and tells whoever watches a long task that its requests are ending."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")

REQUESTS_AT_ONCE = 32
FILES_WORTH_A_REQUEST = 16
"""A request costs about as much as so many more files in a listing."""
request_ended: ContextVar[Callable[[], None]] = ContextVar("request_ended", default=lambda: None)
"""What to call whenever a request of the current task has ended, well or badly."""


def in_parallel(function: Callable[[A], B], items: Collection[A]) -> list[B]:
    """Maps a function that mostly waits for a server. If a call fails, those that have not begun are left out."""
    if len(items) < 2:
        return list(map(function, items))
    context = copy_context()
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(lambda item: context.copy().run(function, item), items))
