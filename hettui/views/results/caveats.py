"""What to know about the data behind any result: its order, shortcuts and repairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hettui.core.wording import first_few
from hettui.engine.order import Order, OrderCheck
from hettui.engine.scope import Scope
from hettui.flows.origin import Repair
from hettui.views.document import View

_UNNATURAL = {Order.SHUFFLED: "shuffled", Order.BLOCKS: "in blocks by label"}


def order_text(order: OrderCheck) -> str:
    """The kind of order, with the reason in brackets."""
    return f"{order.verdict} ({order.reason})"


def order_cautions(order: OrderCheck, scope: Scope, effect: str) -> list[str]:
    """A caution that ends in `effect`, if a row's neighbours are not those it had on the wire."""
    causes = [_UNNATURAL[order.verdict]] if order.verdict in _UNNATURAL else []
    causes += scope.narrowed
    return [f"The rows are {' and '.join(causes)}, so {effect}."] if causes else []


def with_shortcut_caution(view: View, columns: Sequence[str], command: str = "") -> View:
    """A result's view, which now names the columns it read that hold a shortcut.

    `command` is the one to run again, if not the result's own.
    """
    rerun = f"{command} --without-shortcuts".strip()
    caution = (
        f"This result can lean on a shortcut in {first_few(columns)}: one column alone nearly "
        f"gives a class away. {rerun} shows what is left without them."
    )
    cautions = (*view.cautions, caution) if columns else view.cautions
    return replace(view, cautions=cautions, data={**view.data, "shortcut_columns": columns})


def excluded_fact(scopes: Iterable[Scope]) -> dict[str, str]:
    """The columns that were left out of any of several datasets, if there are some."""
    names = sorted({name for scope in scopes for name in scope.excluded})
    return {"Without": ", ".join(names)} if names else {}


def repair_notes(repairs: Sequence[Repair]) -> list[str]:
    """One line for each kind of repair, with its count and first place."""
    by_kind: dict[str, list[Repair]] = {}
    for repair in repairs:
        by_kind.setdefault(repair.kind, []).append(repair)
    return [
        f"{kind}: {sum(r.count for r in same):,} (first in {same[0].file}, line {same[0].line:,})"
        for kind, same in by_kind.items()
    ]
