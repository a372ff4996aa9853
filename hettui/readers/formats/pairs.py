"""Finding the `key=value` pairs of many lines at once."""

import re
import string
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Ints
from hettui.readers.io.text import Lines, places_of

_STARTS_KEY = np.isin(np.arange(256), list(f"{string.ascii_letters}_".encode()))
_IN_KEY = _STARTS_KEY | np.isin(np.arange(256), list(f"{string.digits}.-".encode()))
_QUOTED = re.compile(rb'="(?:[^"\\\n]|\\.)*+"')


class Pairs(NamedTuple):
    """Pairs in the order written."""

    places: Ints
    """The place of each one's line."""
    keys: pa.Array
    values: pa.Array


def find_pairs(lines: Lines, separator: str) -> Pairs:
    """A value in quotes ends with them, and any other at the next key or the end of its line.

    A key follows a space, a tab or the `separator`, unless it is the first of its line.
    """
    view = lines.view
    breaks = np.append(-1, np.flatnonzero(~_IN_KEY[view]))
    before = np.flatnonzero(view[breaks[1:]] == ord("="))
    starts = breaks[before] + 1
    signs = breaks[before + 1]
    quotes = _quotes(lines)
    quotes_before = np.searchsorted(quotes, signs)
    places = np.searchsorted(lines.ends, signs)
    keep = np.flatnonzero(_STARTS_KEY[view[starts]] & (quotes_before % 2 == 0))
    is_first = np.diff(places[keep], prepend=-1) > 0
    keep = keep[is_first | np.isin(view[starts[keep] - 1], list(f" \t{separator}".encode()))]
    starts = starts[keep]
    signs = signs[keep]
    places = places[keep]
    quotes = np.append(quotes, [0, 0])
    quoted = quotes[quotes_before[keep]] == signs + 1
    unquoted_ends = np.minimum(np.append(starts[1:], len(view)), lines.ends[places])
    ends = np.where(quoted, quotes[quotes_before[keep] + 1], unquoted_ends)
    offsets = np.append(np.stack([starts, signs, signs + 1 + quoted, ends], axis=1), len(view))
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(lines.data)
    texts = pa.StringArray.from_buffers(len(offsets) - 1, *buffers)
    keys = np.arange(0, len(texts), 4)
    values = texts.take(keys + 2)
    values = pc.if_else(quoted, values, pc.ascii_rtrim(values, f" \t\r{separator}"))
    if b"\\" in lines.data:
        values = pc.replace_substring_regex(values, r'\\(["=\\])', r"\1")
    return Pairs(places, texts.take(keys), values)


def _quotes(lines: Lines) -> Ints:
    """Where each quoted value opens and closes. Only a line with other quotes is searched."""
    view = lines.view
    quotes = places_of(view, ord('"'))
    counts = lines.count(quotes)
    places = np.repeat(np.arange(len(lines)), counts)
    opens = (np.arange(len(quotes)) - (np.cumsum(counts) - counts)[places]) % 2 == 0
    stray = np.where(opens, view[quotes - 1] != ord("="), view[quotes - 1] == ord("\\"))
    irregular = counts % 2 == 1
    irregular[places[stray]] = True
    searched = [
        (found.start() + 1, found.end() - 1)
        for at in np.flatnonzero(irregular).tolist()
        for found in _QUOTED.finditer(lines.data, lines.starts[at], lines.ends[at])
    ]
    return np.sort(np.append(quotes[~irregular[places]], np.array(searched, np.int64)))
