"""The rules on one column that come close to a class: a value, a subnet, a range or a set."""

import ipaddress
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.evaluation.confusion import mcc_of
from hettui.flows.addresses import address_of, ipv4_numbers
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.filters import quoted
from hettui.flows.filters.fields import aliased
from hettui.flows.table import Flows

_MOST_VALUES = 1_000
_MOST_AMOUNTS = 20  # a longer list of sizes is a table of the class's traffic, and no simple rule
_AMOUNTS = {role for role in Role if role.endswith(("bytes", "packets", "duration"))}
_DATES = (1e8, 1e10)  # other times count from the start of a capture, or are faulty
_PREFIXES = {4: (24, 16, 8, 28), 6: (64, 48, 32)}
_KEY_BITS = {4: 32, 6: 64}  # no subnet is told by an IPv6 address's lower half


@dataclass(frozen=True, eq=False)
class ColumnRule:
    """A filter on one column, and how well it picks out a target in the sample."""

    target: int
    kind: str
    filter: Callable[[], str]
    """Writes it. Most long lists are dropped before anyone reads them."""
    mcc: float
    picks: Bools
    """Which of the column's values pass."""
    log_choices: float
    """The logarithm of the number of such rules that the search chose among."""
    terms: int = 1
    """The values or networks that it lists."""


@dataclass(frozen=True, eq=False)
class Tally:
    """How many rows have each of a column's values, as a sample tells it."""

    own: Floats
    """Targets by values: the target's rows."""
    rows: Floats
    """The rows of any class."""
    seen: Floats
    """The sample's own rows."""

    @cached_property
    def sizes(self) -> Floats:
        """Each target's rows."""
        sizes: Floats = self.own.sum(axis=1)
        return sizes

    def mcc(self, target: int, caught: Floats, picked: Floats) -> Floats:
        """Of rules that pick so many of a target's rows, and so many in all."""
        size = self.sizes[target]
        return mcc_of(caught, picked - caught, size, self.rows.sum() - size)

    def merged(self, starts: Ints, order: Ints) -> "Tally":
        """With a value for each run of these values."""
        parts = (self.own, self.rows, self.seen)
        return Tally(*(np.add.reduceat(part[..., order], starts, axis=-1) for part in parts))


def rules_of(
    flows: Flows, column: Column, values: NDArray[Any], tally: Tally, least: float
) -> Iterator[ColumnRule]:
    """Each target's best rule of each kind, if its MCC is at least `least`.

    `values` are the column's codes, or its numbers in rising order with any NaN last.
    """
    name = _written_name(flows, column)
    if column.kind is Kind.TEXT:
        texts = flows.values(column.name).take(values.astype(np.intp))
        yield from _set_rules(name, tally, least, lambda at: sorted(_quoted(texts.take(at))))
        yield from _subnet_rules(name, texts, tally, least)
    else:
        most = _MOST_AMOUNTS if column.role in _AMOUNTS else _MOST_VALUES
        yield from _set_rules(name, tally, least, lambda at: _quoted(values[at]), most=most)
        if not column.is_category:
            yield from _range_rules(name, values, tally, least, column.kind is Kind.TIME)


def _written_name(flows: Flows, column: Column) -> str:
    """Bare, unless a filter would take that for another column, another unit or a keyword."""
    name = column.name
    hidden = any(
        field.column is not column or column.role is Role.DURATION for field in aliased(name, flows)
    )
    is_word = re.fullmatch(r"(?!(?i:and|or|not)$)[A-Za-z_][\w.]*", name)
    return name if is_word and not hidden else quoted(name)


def _quoted(values: NDArray[Any] | pa.Array) -> list[str]:
    return list(map(quoted, values.tolist()))


def _set_rules(
    name: str,
    tally: Tally,
    least: float,
    listed: Callable[[Ints], Sequence[str]],
    usable: Bools | bool = True,
    most: int = _MOST_VALUES,
) -> Iterator[ColumnRule]:
    """The best value, and the best set: the values in which the target is densest (Breiman)."""
    repeated = np.flatnonzero((tally.seen > 1) & usable)
    own = tally.own[:, repeated]
    rows = tally.rows[repeated]
    density = own / rows
    # An MCC needs a recall of its square, and a value of under half that precision lowers it.
    dense = density > np.maximum(least**2 / 2, tally.sizes / tally.rows.sum())[:, None]
    for target in np.flatnonzero((own * dense).sum(axis=1) > least**2 * tally.sizes).tolist():
        places = np.flatnonzero(dense[target])
        places = places[np.argsort(-own[target, places], kind="stable")[:most]]
        alone = tally.mcc(target, own[target, places], rows[places])
        ranked = places[np.argsort(-density[target, places], kind="stable")]
        together = tally.mcc(target, own[target, ranked].cumsum(), rows[ranked].cumsum())
        found = [(places[[alone.argmax()]], alone.max())]
        if together.argmax():
            found.append((ranked[: together.argmax() + 1], together.max()))
        for kind, (chosen, mcc) in zip(("value", "set"), found, strict=False):
            if mcc >= least:
                picks = np.zeros(len(tally.rows), bool)
                picks[repeated[chosen]] = True
                written = partial(_list_filter, name, listed, np.flatnonzero(picks))
                choices = log_binomial(len(picks), len(chosen))
                yield ColumnRule(target, kind, written, float(mcc), picks, choices, len(chosen))


def _list_filter(name: str, listed: Callable[[Ints], Sequence[str]], places: Ints) -> str:
    return f"{name}={','.join(listed(places))}"


def _range_rules(
    name: str, values: NDArray[Any], tally: Tally, least: float, is_time: bool
) -> Iterator[ColumnRule]:
    """Start from the middle of the target's values, and move each end in turn to its best place."""
    count = len(values) - int(values[-1] != values[-1])
    running = np.zeros((len(tally.own) + 1, count + 1))
    np.cumsum(tally.own[:, :count], axis=1, out=running[1:, 1:])
    np.cumsum(tally.rows[:count], out=running[0, 1:])
    rows = running[0]
    recall = least**2
    for target, (own, size) in enumerate(zip(running[1:], tally.sizes, strict=True)):
        if own[-1] <= recall * size:
            continue
        # Any range with that recall holds this core, so the core's other rows count against it.
        stop = int(own.searchsorted(max(recall * size, own[-1] / 2)))
        start = int(own.searchsorted(min(own[-1] - recall * size, own[-1] / 2), "right")) - 1
        start = min(start, stop - 1)
        others = rows[stop] - rows[start] - (own[stop] - own[start])
        if others > (1 - recall) * min(size / recall, tally.rows.sum() - size):
            continue
        for _ in range(2):
            ends = tally.mcc(target, own[start + 1 :] - own[start], rows[start + 1 :] - rows[start])
            stop = start + 1 + int(ends.argmax())
            starts = tally.mcc(target, own[stop] - own[:stop], rows[stop] - rows[:stop])
            start = int(starts.argmax())
        if starts[start] >= least and stop - start > 1:
            low, high = _ends_text(values.item(start), values.item(stop - 1), is_time)
            test = f">={low}" if stop == count else f"={low}..{high}" if start else f"<={high}"
            picks = np.zeros(len(values), bool)
            picks[start:stop] = True
            yield ColumnRule(
                target,
                "range",
                partial(str, name + test),
                starts[start],
                picks,
                log_binomial(count + 1, 2),
            )


def _ends_text(low: float, high: float, is_time: bool) -> list[str]:
    if is_time and _DATES[0] < low and high < _DATES[1]:
        ends = (math.floor(low * 1000), math.ceil(high * 1000))
        return [str(np.datetime64(end, "ms")) for end in ends]
    return [quoted(low), quoted(high)]


def _subnet_rules(name: str, texts: pa.Array, tally: Tally, least: float) -> Iterator[ColumnRule]:
    """The same search as for values, once the addresses of each network count as one value."""
    for version, keys in _address_keys(texts).items():
        order = np.argsort(keys)
        for prefix in _PREFIXES[version]:
            networks = keys[order] >> _KEY_BITS[version] - prefix
            distinct, starts, of_value = np.unique(networks, return_index=True, return_inverse=True)
            listed = partial(_networks_text, distinct, prefix, version)
            merged = tally.merged(starts, order)
            for rule in _set_rules(name, merged, least, listed, distinct >= 0):
                picks = np.empty(len(keys), bool)
                picks[order] = rule.picks[of_value]
                yield replace(rule, kind="subnet", picks=picks)


def _address_keys(texts: pa.Array) -> dict[int, Ints]:
    """For each IP version that occurs, its addresses as numbers, and -1 for any other text."""
    keys = {4: ipv4_numbers(texts), 6: np.full(len(texts), -1, object)}
    for place in pc.indices_nonzero(pc.match_substring(texts, ":")).to_pylist():
        if address := address_of(texts[place].as_py()):
            keys[6][place] = int(address) >> 64
    return {version: numbers for version, numbers in keys.items() if numbers.max() >= 0}


def _networks_text(numbers: Ints, prefix: int, version: int, places: Ints) -> list[str]:
    kind: Any = ipaddress.IPv4Network if version == 4 else ipaddress.IPv6Network
    shift = (32 if version == 4 else 128) - prefix
    networks = (kind((number << shift, prefix)) for number in numbers[places].tolist())
    return list(map(str, ipaddress.collapse_addresses(networks)))


def log_binomial(count: int, chosen: int) -> float:
    """The logarithm of the number of ways to choose so many of `count`."""
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
