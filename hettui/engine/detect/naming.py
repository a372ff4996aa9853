"""The words for one flow: its hosts, its service and the cells that it is blamed for."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from hettui.core.arrays import Ints
from hettui.engine.detect.encoding import has_hosts, roles_of
from hettui.engine.detect.tables import Table
from hettui.engine.detect.tokens import token_range
from hettui.flows.columns import Kind, Role
from hettui.flows.table import Flows

_PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp"}
_NAMING = (
    Role.SOURCE,
    Role.DESTINATION,
    Role.DESTINATION_PORT,
    Role.PROTOCOL,
    Role.SERVICE,
    Role.STATE,
)


def names_of(flows: Flows, rows: Ints, verdicts: Table, columns: Sequence[str]) -> list[list[str]]:
    """For each row: source (or state, with no addresses), destination, service, three cells."""
    if not len(rows):
        return []
    roles = {role: column.name for role, column in roles_of(flows).items() if role in _NAMING}
    blamed = {columns[at] for at in np.unique(verdicts["columns"])}
    texts = {c.name for c in flows.columns if c.kind is Kind.TEXT and c.name in blamed}
    frame = flows.frame(rows, sorted({*roles.values(), *texts}))
    cells = {name: [_text(cell) for cell in frame[name].tolist()] for name in frame}
    names = []
    for at, (places, tokens) in enumerate(
        zip(verdicts["columns"].tolist(), verdicts["tokens"].tolist(), strict=True)
    ):
        words = _who({role: cells[name][at] for role, name in roles.items()})
        for name, token in zip([columns[place] for place in places], tokens, strict=True):
            words.append(f"{name} {cells[name][at] or 'unset' if name in texts else _range(token)}")
        names.append(words)
    return names


def _who(cell: Mapping[Role, str]) -> list[str]:
    protocol = cell.get(Role.PROTOCOL, "").lower()
    port = cell.get(Role.DESTINATION_PORT, cell.get(Role.SERVICE, ""))
    service = "/".join(filter(None, [_PROTOCOLS.get(protocol, protocol), port])) or "flows"
    if has_hosts(cell):
        return [cell[Role.SOURCE], cell[Role.DESTINATION], service]
    return [cell.get(Role.STATE, ""), "", service]


@cache
def _range(token: int) -> str:
    if not token:
        return "0"
    low, high = sorted(token_range(token))
    return f"{_rounded(low)} to {_rounded(high)}"


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if 1 <= abs(number) < 1e12 else f"{number:.2g}"


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    return cell or ""
