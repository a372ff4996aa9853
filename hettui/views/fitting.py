"""Fitting text and columns to a width, in whatever unit the medium measures them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

_BREAKS = re.compile(r"(?<=[ _+/\]-])(?<!\[U\+)")  # not inside a spelled character, as [U+653B]


def words_of(text: str) -> list[str]:
    """The pieces between which a line may break. Each keeps its space."""
    return _BREAKS.split(text)


def lines_of(words: Iterable[str], width: float, measure: Callable[[str], float]) -> Iterator[str]:
    """Filled lines. A word wider than a line breaks as `words_of` allows, or else anywhere."""

    def pieces_of(text: str, split: Callable[[str], list[str]]) -> list[str]:
        return [text] if measure(text.rstrip()) <= width else split(text)

    line = ""
    parts = (part for word in words for part in pieces_of(word, words_of))
    for piece in (piece for part in parts for piece in pieces_of(part, list)):
        if line and measure((line + piece).rstrip()) > width:
            yield line
            line = ""
        line += piece
    yield line


def across(widths: Sequence[int], gap: int) -> int:
    """The width of columns side by side."""
    return sum(widths) + gap * (len(widths) - 1)


def bands_of(least: Sequence[int], width: int, gap: int) -> list[list[int]]:
    """The columns of each band of a table that goes on below itself. The first leads them all."""
    bands = [list(range(len(least)))[:2]] if least else []
    for place in range(2, len(least)):
        if across([least[one] for one in (*bands[-1], place)], gap) > width:
            bands.append([0])
        bands[-1].append(place)
    return bands


def widened(least: Sequence[int], most: Sequence[int], width: int, gap: int) -> list[int]:
    """Spare room goes to the columns that need least of it first, so that few wrap."""
    widths = list(least)
    spare = width - across(widths, gap)
    while spare < 0 and max(widths) > 1:  # not even two columns fit
        widths[widths.index(max(widths))] -= 1
        spare += 1
    for place in sorted(range(len(widths)), key=lambda place: most[place] - widths[place]):
        extra = max(min(most[place] - widths[place], spare), 0)
        widths[place] += extra
        spare -= extra
    return widths
