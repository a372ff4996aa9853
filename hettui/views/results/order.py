"""The order check in words."""

from hettui.engine.order import Order, OrderCheck
from hettui.engine.scope import Scope

_UNNATURAL = {Order.SHUFFLED: "shuffled", Order.BLOCKS: "in blocks by label"}


def order_text(order: OrderCheck) -> str:
    return f"{order.verdict} ({order.reason})"


def order_cautions(order: OrderCheck, scope: Scope, effect: str) -> list[str]:
    """A caution that ends in `effect`, if a row's neighbours are not those it had on the wire."""
    causes = [_UNNATURAL[order.verdict]] if order.verdict in _UNNATURAL else []
    causes += scope.narrowed
    return [f"The rows are {' and '.join(causes)}, so {effect}."] if causes else []
