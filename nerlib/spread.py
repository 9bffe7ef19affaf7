"""Choosing a few items that stand for many."""

from typing import Any


def spread(items: Any, count: int) -> list[Any]:
    """At most `count` items of a sequence or an array, evenly spaced from the first to the last."""
    count = min(count, len(items))
    return [items[index * (len(items) - 1) // max(count - 1, 1)] for index in range(count)]
