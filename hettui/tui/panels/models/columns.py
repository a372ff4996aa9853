"""Table columns of figures with their intervals."""

from hettui.tui.widgets.columns import Col, Row
from hettui.views.results.intervals import Interval, interval_text


def interval_column(name: str, title: str, *, optional: bool = False) -> Col:
    """A figure and its interval, from the cells `name`, `name_low` and `name_high`."""

    def cell(row: Row, _: int) -> str:
        return str(interval_text(Interval.of(row, name))) if name in row else ""

    return Col(name, title, cell, right=True, optional=optional)
