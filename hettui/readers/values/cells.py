"""One column of one piece: as numbers, as text, and as evidence of the column's kind."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Ints
from hettui.readers.values.numbers import MISSING, may_be_rounded, read_numbers
from hettui.readers.values.times import Day, iso_seconds, read_times, stamp_seconds

NUMBER, TIME, TEXT, BLANK, AMBIGUOUS = range(5)
"""What a cell turned out to be."""
_TRIAL_CELLS = 200
CODED = pa.dictionary(pa.int32(), pa.string())
"""The one kind of dictionary that a reader may give in place of strings."""


@dataclass(frozen=True)
class Style:
    """How one file spells numbers and dates."""

    decimal: str = ""
    day_first: bool = True


@dataclass(frozen=True)
class Votes:
    numbers: int = 0
    times: int = 0
    texts: int = 0
    open_days: frozenset[Day] = frozenset()

    def __add__(self, other: "Votes") -> "Votes":
        return Votes(
            self.numbers + other.numbers,
            self.times + other.times,
            self.texts + other.texts,
            self.open_days | other.open_days,
        )


@dataclass(frozen=True)
class Measured:
    values: np.ndarray
    """Numbers and seconds, with NaN for anything else."""
    found: Ints | None = None
    """What each cell is. None if all are numbers."""
    open_days: set[Day] = field(default_factory=set)

    def votes(self, weights: Ints | None = None) -> Votes:
        if self.found is None:
            return Votes(len(self.values) if weights is None else int(weights.sum()))
        counts = np.bincount(self.found, weights, AMBIGUOUS + 1).astype(int).tolist()
        numbers = counts[NUMBER] + counts[AMBIGUOUS]
        return Votes(numbers, counts[TIME], counts[TEXT], frozenset(self.open_days))


def measure(cells: pa.Array, style: Style) -> Measured:
    """Read every cell as a number or a time, if it is one."""
    if pa.types.is_timestamp(cells.type):
        return _all(TIME, stamp_seconds(cells))
    if holds_numbers(cells):
        return _all(NUMBER, cells.to_numpy(zero_copy_only=False))
    cells = as_strings(cells)
    return _cast(cells, style) or _by_distinct_values(cells, style)


def number_type(cells: pa.Array) -> pa.DataType | None:
    """The type to which Arrow can cast these strings, if any. A signed one would wrap hex."""
    if holds_strings(cells):
        trimmed = pc.ascii_trim_whitespace(as_strings(cells))
        for type_ in (pa.uint32(), pa.float64()):
            with suppress(pa.ArrowInvalid):
                trimmed[:1].cast(type_)  # a cast that fails on every cell is slow
                return None if may_be_rounded(trimmed.cast(type_)) else type_
    return None


def holds_numbers(cells: pa.Array) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def holds_strings(cells: pa.Array) -> bool:
    return cells.type in (pa.string(), CODED)


def as_strings(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.string())


def encode(cells: pa.Array) -> pa.DictionaryArray:
    """Trimmed text as a dictionary in order of first appearance. Missing text is ""."""
    is_coded = cells.type == CODED
    coded = cells if is_coded else as_strings(cells).dictionary_encode(null_encoding="encode")
    texts = pc.utf8_trim_whitespace(coded.dictionary.fill_null(""))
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


def _all(found: int, values: np.ndarray) -> Measured:
    if found == NUMBER and (values.dtype.kind != "f" or not np.isnan(values).any()):
        return Measured(values)
    return Measured(values, np.where(np.isnan(values), BLANK, found))


def _cast(cells: pa.Array, style: Style) -> Measured | None:
    """The quick way, for a clean column. A cast that fails is slow, so try it on a few cells."""
    trial = cells[:_TRIAL_CELLS].drop_null() if cells.null_count else cells[:_TRIAL_CELLS]
    first = trial[0].as_py() if len(trial) else "0"
    if (seconds := iso_seconds(cells, first)) is not None:
        return _all(TIME, seconds)
    if first != first.strip():
        cells = pc.ascii_trim_whitespace(cells)
        trial = pc.ascii_trim_whitespace(trial)
    whole = pc.all(pc.ascii_is_decimal(trial), min_count=0).as_py()
    types = [pa.uint32()] if whole else []
    for type_ in types if style.decimal == "," else [*types, pa.float64()]:
        try:
            trial.cast(type_)
            return _all(NUMBER, cells.cast(type_).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            continue
    return None


def _by_distinct_values(cells: pa.Array, style: Style) -> Measured:
    coded = encode(cells)
    texts = pc.utf8_lower(coded.dictionary)
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    values, ambiguous = read_numbers(texts, style.decimal)
    found = np.where(ambiguous, AMBIGUOUS, NUMBER)
    rest = np.flatnonzero(np.isnan(values))
    others = texts.take(rest)
    values[rest], open_days = read_times(others, style.day_first)
    found[rest] = np.where(
        among(others, MISSING), BLANK, np.where(np.isnan(values[rest]), TEXT, TIME)
    )
    rows = coded.indices.to_numpy()
    return Measured(values[rows], found[rows], open_days)
