"""A stable order of rows by one field, with missing cells last."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.flows.addresses import ipv4_numbers
from hettui.flows.arrow import blanks_as_nulls
from hettui.flows.filters.fields import Field, Numbers, Texts
from hettui.flows.table import ALL, Flows

T = TypeVar("T")
Keys = NDArray[np.uint64]

_RADIX_KEYS = 1 << 16  # NumPy sorts 16-bit keys in linear time
_SIGN = np.int64(-(2**63))
_LAST = np.uint64(0xFFF8 << 48)  # just beyond infinity


def sort_order(flows: Flows, field: Field, descending: bool, progress: Progress) -> Ints:
    """The positions of the rows, in the order of `field`."""
    count = len(flows)
    runner = flows.runner.here
    blocks = [(block,) for block in runner.blocks(count, 1)]

    def each_block(function: Callable[[slice], T]) -> list[T]:
        return list(runner.run(function, blocks, "Sorting", progress))

    if isinstance(field, Numbers) and field.is_wide and count:
        return _by_wide_number(flows, field, descending)
    if isinstance(field, Numbers) or not count:
        return _by_number(field.read, count, descending, each_block)
    if isinstance(field, Texts):
        cells = pa.chunked_array(each_block(field.read)).cast(pa.large_string())
        return _by_number(_ranks(cells.combine_chunks()).__getitem__, count, descending, each_block)
    ranks = _ranks(field.values)
    if len(ranks) > _RADIX_KEYS:
        return _by_number(lambda rows: ranks.take(field.codes(rows)), count, descending, each_block)
    places = np.unique(-ranks if descending else ranks, return_inverse=True)[1]
    small = places.astype(np.min_scalar_type(len(ranks) - 1))
    keys = each_block(lambda rows: small.take(field.codes(rows)))
    return np.argsort(np.concatenate(keys), kind="stable")


def first_in_order(
    flows: Flows, field: Numbers, descending: bool, count: int, progress: Progress
) -> Ints:
    """The start of `sort_order`, without sorting the rest."""

    def leaders(block: slice) -> tuple[Keys, Ints]:
        keys = _ordered_bits(field.read(block), descending)
        last = min(count, len(keys)) - 1
        rows = np.flatnonzero(keys <= np.partition(keys, last)[last])
        rows = rows[np.argsort(keys[rows], kind="stable")[:count]]
        return keys[rows], block.start + rows

    runner = flows.runner.here
    blocks = [(block,) for block in runner.blocks(len(flows), 16)]
    keys, rows = map(
        np.concatenate, zip(*runner.run(leaders, blocks, "Sorting", progress), strict=True)
    )
    return np.asarray(rows[np.argsort(keys, kind="stable")[:count]])


def _by_number(
    read: Callable[[slice], Floats],
    count: int,
    descending: bool,
    each_block: Callable[[Callable[[slice], bool]], list[bool]],
) -> Ints:
    """Each key carries its position in its low bits, as NumPy sorts values faster than positions.

    Keys that needed those bits end up nearly sorted, which a merge sort then mends.
    """
    low_bits = np.uint64((1 << count.bit_length()) - 1)
    keys = np.empty(count, np.uint64)
    packed = np.empty(count, np.uint64)

    def pack(block: slice) -> bool:
        keys[block] = part = _ordered_bits(read(block), descending)
        packed[block] = part & ~low_bits | np.arange(block.start, block.stop, dtype=np.uint64)
        return bool((part & low_bits).any())

    cut_short = any(each_block(pack))
    packed.sort()
    packed &= low_bits
    order = packed.view(np.int64)
    if cut_short:
        keys = keys[order]
        if (keys[1:] < keys[:-1]).any():
            return order[np.argsort(keys, kind="stable")]
    return order


def _by_wide_number(flows: Flows, field: Numbers, descending: bool) -> Ints:
    """Rounding keeps the order but makes ties, which the exact numbers then break."""
    keys = _ordered_bits(field.read(ALL), descending)
    exact = flows.exact(ALL, field.column.name)
    if exact.dtype == object:
        exact = np.unique(exact, return_inverse=True)[1]
    return np.lexsort((~exact if descending else exact, keys))


def _ordered_bits(numbers: Floats, descending: bool) -> Keys:
    """Integers in the numbers' order. Small whole numbers leave the low bits at zero."""
    signed = (0.0 - numbers if descending else numbers + 0.0).view(np.int64)  # -0.0 becomes 0.0
    keys: Keys = np.where(signed < 0, -signed, signed ^ _SIGN).view(np.uint64)
    keys[np.isnan(numbers)] = _LAST
    return keys


def _ranks(texts: pa.Array) -> Floats:
    """IPv4 addresses by number, so that .2 precedes .10; then other text, in any letter case.

    Text that is all integers, as many identifiers are, goes by number too.
    """
    if pc.match_substring_regex(texts, r"^(-?\d{1,38})?$").false_count:
        keys = pc.utf8_lower(texts)
    else:
        keys = blanks_as_nulls(texts).cast(pa.decimal128(38, 0))
    alphabetical = pc.rank(keys, tiebreaker="dense").to_numpy() + 2.0**32
    addresses = ipv4_numbers(texts)
    ranks = np.where(addresses >= 0, addresses, alphabetical)
    return np.where(pc.binary_length(texts).to_numpy() == 0, np.nan, ranks)
