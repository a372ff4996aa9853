"""Bins: a number's sign and power of two, or a text's hash. A flow's signature is all its bins."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Ints, Rows
from hettui.core.errors import InputError
from hettui.core.kernels import kernel
from hettui.engine.detect import hashing
from hettui.engine.detect.names import Names
from hettui.flows.table import Flows

Bins = NDArray[np.uint16]
"""A line for each column, and an entry for each flow."""

BINS = 1000
"""Bin 0 is zero or missing. Saved baselines count by these bins, so they must never change."""
NO_TEXT = -1
_LEAST_POWER = -24
_POWERS = 96


def scored_columns(flows: Flows) -> tuple[str, ...]:
    """The columns that say what a flow did."""
    if not flows.behaviour:
        cause = "no column says what a flow did, so there is nothing to score"
        raise InputError(cause, "Keep some besides addresses, times and labels")
    return flows.behaviour


def bin_range(number: int) -> tuple[float, float]:
    """The numbers in a bin other than 0: from the first, up to but short of the second."""
    is_negative, power = divmod(number - 1, _POWERS)
    low = (-1.0 if is_negative else 1.0) * 2.0 ** (power + _LEAST_POWER)
    return low, 2 * low


class BinReader:
    """Reads `columns` of these flows as bins. A column that they lack is missing in every row."""

    def __init__(self, flows: Flows, columns: Sequence[str], names: Names) -> None:
        self.flows = flows
        self.columns = tuple(columns)
        self._present = {column.name for column in flows.columns}
        self._hashes = {
            name: names.add(flows.values(name))
            for name in columns
            if name in self._present and flows.column(name).is_coded
        }
        self._of_codes = {name: _of_hashes(hashes) for name, hashes in self._hashes.items()}

    def read(self, rows: Rows) -> Bins:
        """The bins of these flows."""
        store = self.flows.store
        location = self.flows.locate(rows)
        bins = np.zeros((len(self.columns), location.count), np.uint16)
        numbers = np.empty(location.count)
        codes = np.empty(location.count, np.int32)
        for line, name in zip(bins, self.columns, strict=True):
            if name in self._of_codes:
                store.fill(codes, location, name)
                self._of_codes[name].take(codes, out=line)
            elif name in self._present:
                store.fill(numbers, location, name)
                _bin_numbers(numbers.view(np.int64), line)
        return bins

    def texts(self, rows: Ints, columns: Ints) -> hashing.Hashes:
        """The hash of each row's cell in its own one of `columns`, or `NO_TEXT` for a number."""
        found = np.full(len(rows), NO_TEXT)
        for column in np.unique(columns).tolist():
            name = self.columns[column]
            if name in self._hashes:
                chosen = columns == column
                found[chosen] = self._hashes[name][self.flows.codes(rows[chosen], name)]
        return found


def _of_hashes(hashes: hashing.Hashes) -> Bins:
    return np.where(hashes, 1 + (hashes & 0xFFFFFFFF) % (BINS - 1), 0).astype(np.uint16)


@kernel
def _bin_numbers(bits: hashing.Hashes, bins: Bins) -> None:
    """The power of two is read from each float's bits. It is -1023 for 0, 1024 if not finite."""
    for at in range(len(bits)):
        power = (bits[at] >> 52 & 0x7FF) - 1023
        number = 1 + min(max(power - _LEAST_POWER, 0), _POWERS - 1) + _POWERS * (bits[at] < 0)
        bins[at] = number * ((power != -1023) & (power != 1024))
