"""One column of one piece: as numbers, as text, and as evidence of the column's kind."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import EXACT_FLOATS, Bools, Ints
from hettui.flows.arrow import in_seconds
from hettui.readers.values.notation import Notation, Separator, Spelling
from hettui.readers.values.numbers import (
    MISSING,
    may_be_rounded,
    read_numbers,
    written_as_integers,
)
from hettui.readers.values.times import Day, iso_seconds, read_times

NUMBER, TIME, TEXT, BLANK, AMBIGUOUS = range(5)
"""What a cell turned out to be."""
_TRIAL_CELLS = 200
CODED = pa.dictionary(pa.int32(), pa.string())
"""The one kind of dictionary that a reader may give in place of strings."""
LISTS = pa.large_string()
"""The type of strings that were lists, and so are text whatever they look like."""


@dataclass(frozen=True)
class ColumnEvidence:
    """What some cells show of their column: how many are of each kind, and how they are spelled."""

    numbers: int = 0
    times: int = 0
    texts: int = 0
    open_days: frozenset[Day] = frozenset()
    spellings: Spelling = Spelling.NONE

    def __add__(self, other: "ColumnEvidence") -> "ColumnEvidence":
        return ColumnEvidence(
            self.numbers + other.numbers,
            self.times + other.times,
            self.texts + other.texts,
            self.open_days | other.open_days,
            self.spellings | other.spellings,
        )


@dataclass(frozen=True)
class Conversion:
    """Cells as numbers and seconds, with NaN for anything else."""

    values: np.ndarray
    found: Ints | None = None
    """What each cell is. None if all are numbers."""
    open_days: frozenset[Day] = frozenset()
    spellings: Spelling = Spelling.NONE

    def evidence(self, cells: pa.Array, weights: Ints | None = None) -> ColumnEvidence:
        """What the `cells` show, where each stands for `weights` rows."""
        counts = [0] * (AMBIGUOUS + 1)
        if self.found is None:
            counts[NUMBER] = len(self.values) if weights is None else int(weights.sum())
        else:
            counts = np.bincount(self.found, weights, len(counts)).astype(int).tolist()
        overlong = 0  # a column of integers beyond 64 bits is kept exactly, as text
        if holds_strings(cells) and len(rows := np.flatnonzero(np.abs(self.values) > 2.0**64)):
            rows = rows[written_as_integers(cells.take(rows))]
            overlong = len(rows) if weights is None else int(weights[rows].sum())
        numbers = counts[NUMBER] + counts[AMBIGUOUS] - overlong
        texts = counts[TEXT] + overlong
        return ColumnEvidence(numbers, counts[TIME], texts, self.open_days, self.spellings)


def convert(cells: pa.Array, notation: Notation) -> Conversion:
    """Read every cell as a number or a time, if it is one."""
    if pa.types.is_timestamp(cells.type):
        return _all(TIME, in_seconds(cells))
    if pa.types.is_duration(cells.type):
        return replace(_all(NUMBER, in_seconds(cells)), spellings=Spelling.TIME_SPAN)
    if holds_numbers(cells):
        return _all(NUMBER, cells.to_numpy(zero_copy_only=False))
    if cells.type == LISTS:
        found = np.where(among(cells, ("",)), BLANK, TEXT)
        return Conversion(np.full(len(cells), np.nan), found, spellings=Spelling.LIST)
    cells = as_strings(cells)
    return _cast(cells, notation) or _by_distinct_values(cells, notation)


def number_type(cells: pa.Array, notation: Notation) -> pa.DataType | None:
    """The type to which Arrow can cast these strings with no change of value, if any."""
    if holds_strings(cells):
        trimmed = pc.ascii_trim_whitespace(as_strings(cells))
        for type_ in _number_types(notation):
            with suppress(pa.ArrowInvalid):
                trimmed[:1].cast(type_)  # a cast that fails on every cell is slow
                return None if may_be_rounded(trimmed.cast(type_)) else type_
    return None


def holds_numbers(cells: pa.Array) -> bool:
    """Whether the cells have a numeric type."""
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def holds_strings(cells: pa.Array) -> bool:
    """Whether the cells are strings, which may spell anything."""
    return cells.type in (pa.string(), CODED)


def as_strings(cells: pa.Array) -> pa.Array:
    """Cells of any type as strings. A whole float is written as an integer, in full."""
    if pa.types.is_duration(cells.type):
        cells = pa.array(in_seconds(cells))
    if not pa.types.is_floating(cells.type):
        return cells.cast(pa.string())
    values = cells.to_numpy(zero_copy_only=False)
    whole = (values == np.trunc(values)) & (np.abs(values) < EXACT_FLOATS)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64))
    fractions = pa.array(values, mask=whole | np.isnan(values))
    return pc.if_else(whole, integers.cast(pa.string()), fractions.cast(pa.string()))


def encode(cells: pa.Array) -> pa.DictionaryArray:
    """Trimmed text as a dictionary in order of first appearance. Missing text is ""."""
    is_coded = cells.type == CODED
    coded = cells if is_coded else as_strings(cells).dictionary_encode(null_encoding="encode")
    texts = _composed(pc.utf8_trim_whitespace(coded.dictionary.fill_null("")))
    indices = coded.indices
    if indices.null_count:
        indices = indices.fill_null(len(texts))
        texts = pa.concat_arrays([texts, pa.array([""])])
    if is_coded or not texts.equals(coded.dictionary):  # entries may repeat, or be unused
        distinct = texts.dictionary_encode()
        used = distinct.indices.cast(_index_type(len(texts))).take(indices).dictionary_encode()
        indices = used.indices
        texts = distinct.dictionary.take(used.dictionary)
    indices = indices.cast(_index_type(len(texts)), safe=False)
    return pa.DictionaryArray.from_arrays(indices, texts, safe=False)


def _composed(texts: pa.Array) -> pa.Array:
    """In Unicode's form NFC, so that an accent is one character however it was typed."""
    other = pc.invert(pc.string_is_ascii(texts))
    if not other.true_count:
        return texts
    composed = [unicodedata.normalize("NFC", text) for text in texts.filter(other).to_pylist()]
    return pc.replace_with_mask(texts, other, pa.array(composed))


def _index_type(entries: int) -> pa.DataType:
    return pa.int8() if entries < 2**7 else pa.int16() if entries < 2**15 else pa.int32()


def first_places(codes: Ints) -> Ints:
    """Where each code is first found, if they are numbered in order of first appearance."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest.max(initial=-1) + 1, dtype=codes.dtype))


def among(texts: pa.Array, words: tuple[str, ...]) -> Bools:
    """Which texts are one of these lower-case words, in any case and with any padding."""
    coded = texts if texts.type == CODED else encode(texts)
    entries = pc.utf8_lower(pc.utf8_trim_whitespace(coded.dictionary.fill_null("")))
    found = pc.is_in(entries, pa.array(words, pa.string()))
    if not found.true_count and not coded.indices.null_count:
        return np.zeros(len(texts), bool)
    return np.asarray(found.take(coded.indices).fill_null("" in words))


def _number_types(notation: Notation) -> list[pa.DataType]:
    """A signed integer would wrap hex, and a float takes every point as the decimal one."""
    return [pa.uint32(), pa.float64()] if notation.point is Separator.DECIMAL else [pa.uint32()]


def _all(found: int, values: np.ndarray) -> Conversion:
    if found == NUMBER and (values.dtype.kind != "f" or not np.isnan(values).any()):
        return Conversion(values)
    return Conversion(values, np.where(np.isnan(values), np.int8(BLANK), np.int8(found)))


def _cast(cells: pa.Array, notation: Notation) -> Conversion | None:
    """The quick way, for a clean column. A cast that fails is slow, so try it on a few cells."""
    trial = cells[:_TRIAL_CELLS].drop_null() if cells.null_count else cells[:_TRIAL_CELLS]
    first = trial[0].as_py() if len(trial) else "0"
    if (seconds := iso_seconds(cells, first)) is not None:
        return _all(TIME, seconds)
    if first != first.strip():
        cells = pc.ascii_trim_whitespace(cells)
        trial = pc.ascii_trim_whitespace(trial)
    for type_ in _number_types(notation):
        try:
            trial[:1].cast(type_)
            trial.cast(type_)
            return _all(NUMBER, cells.cast(type_).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            continue
    return None


def _by_distinct_values(cells: pa.Array, notation: Notation) -> Conversion:
    coded = encode(cells)
    texts = pc.utf8_lower(coded.dictionary)
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    values, ambiguous, spellings = read_numbers(texts, notation)
    found = np.where(ambiguous, AMBIGUOUS, NUMBER)
    rest = np.flatnonzero(np.isnan(values))
    others = texts.take(rest)
    values[rest], open_days = read_times(others, notation.day_first)
    found[rest] = np.where(
        among(others, MISSING), BLANK, np.where(np.isnan(values[rest]), TEXT, TIME)
    )
    rows = coded.indices.to_numpy()
    return Conversion(values[rows], found[rows], frozenset(open_days), spellings)
