"""Phrases that errors and views share."""

from collections.abc import Collection


def first_few(names: Collection[str], most: int = 8) -> str:
    """`a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + more
