"""Drawing one incident: when it happened, which lenses saw it, and why."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from hettui.engine.detect.book import Book, Incident
from hettui.tui import look
from hettui.tui.widgets.bars import bar, sparkline
from hettui.views.results.detect import when_text
from hettui.views.text import literal

_LENSES = {"point": look.POINT, "contextual": look.CONTEXTUAL, "collective": look.COLLECTIVE}
_NAME = 11
_FIGURE = 7


def timeline(flows: list[int], cell: int = 1) -> Text:
    top = max(flows)
    return sparkline((count / top for count in flows for _ in range(cell)), look.ATTACK)


def evidence(incident: Incident, book: Book, width: int, height: int) -> Group:
    cell = max(min((width - 42) // len(incident.timeline), 3), 1)
    when = Text.assemble(timeline(incident.timeline, cell), "  ", when_text(incident, book))
    reasons = Table.grid(padding=(0, 1))
    reasons.add_column(style=look.MUTED)
    reasons.add_column(overflow="fold", no_wrap=False)
    for reason in incident.reasons:
        reasons.add_row(look.BULLET, literal(reason))
    parts = {lens: getattr(incident, lens) for lens in _LENSES}
    if height < 12:
        figures = (Text(f"{lens} {parts[lens]:.1f}", colour) for lens, colour in _LENSES.items())
        return Group(when, Text("   ").join(figures), reasons)
    top = max(*parts.values(), book.detector.threshold)
    room = min(width - _NAME - _FIGURE, 48)
    bars = [
        Text.assemble(lens.ljust(_NAME), bar(part / top, room, _LENSES[lens]), f"{part:6.1f}")
        for lens, part in parts.items()
    ]
    return Group(when, "", *bars, "", reasons)
