"""What to know about the data behind any result: its order, and what the reader repaired."""

from collections.abc import Sequence

from hettui.engine.order import Order, OrderCheck
from hettui.engine.scope import Scope
from hettui.flows.origin import Repair

_UNNATURAL = {Order.SHUFFLED: "shuffled", Order.BLOCKS: "in blocks by label"}


def order_text(order: OrderCheck) -> str:
    """The kind of order, with the reason in brackets."""
    return f"{order.verdict} ({order.reason})"


def order_cautions(order: OrderCheck, scope: Scope, effect: str) -> list[str]:
    """A caution that ends in `effect`, if a row's neighbours are not those it had on the wire."""
    causes = [_UNNATURAL[order.verdict]] if order.verdict in _UNNATURAL else []
    causes += scope.narrowed
    return [f"The rows are {' and '.join(causes)}, so {effect}."] if causes else []


def repair_notes(repairs: Sequence[Repair]) -> list[str]:
    """One line for each kind of repair, with its count and first place."""
    by_kind: dict[str, list[Repair]] = {}
    for repair in repairs:
        by_kind.setdefault(repair.kind, []).append(repair)
    return [
        f"{kind}: {sum(r.count for r in same):,} (first in {same[0].file}, line {same[0].line:,})"
        for kind, same in by_kind.items()
    ]
