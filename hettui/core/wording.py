"""Phrases that errors and views share."""

import math
from collections.abc import Collection


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def capitalised(text: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves the others as they are."""
    return text[:1].upper() + text[1:]


def first_few(names: Collection[str], most: int = 8) -> str:
    """`a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + more


def size_text(size: float) -> str:
    """Bytes to three figures, in powers of 1,000: `512 B`, `1.46 kB`, `270 MB`."""
    return _in_units(size, ("B", "kB", "MB", "GB", "TB", "PB"))


def duration_text(seconds: float) -> str:
    """A length of time in the one or two units that suit it: `36.1 ms`, `4m 30s`, `3d 03h`."""
    if not abs(seconds) < 1e9:
        return _in_units(seconds, ("s",))
    if seconds < 0:
        return f"-{duration_text(-seconds)}"
    if seconds < 59.95:
        return _in_units(seconds * 1e9, ("ns", "µs", "ms", "s")) if seconds else "0 s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest:02}s"
    hours, rest = divmod(round(seconds / 60), 60)
    if hours < 24:
        return f"{hours}h {rest:02}m"
    days, rest = divmod(round(seconds / 3600), 24)
    return f"{days:,}d {rest:02}h"


def _in_units(number: float, units: tuple[str, ...]) -> str:
    """Three figures of the first unit that holds them. Each unit is 1,000 of the one before."""
    for power, unit in enumerate(units):
        if abs(number) < 999.5 * 1000**power:
            return f"{number / 1000**power:.3g} {unit}"
    return "" if math.isnan(number) else f"{number:.3g} {units[0]}"
