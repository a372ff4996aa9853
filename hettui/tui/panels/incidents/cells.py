"""How an incident is drawn: its line in the list, and its evidence."""

import math
from functools import partial

import pandas as pd
from rich.console import Group
from rich.table import Table
from rich.text import Text

from hettui.engine.detect.incidents.incident import SEVERAL, Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.triage.verdicts import HARMLESS, TO_CHECK, TRUE
from hettui.tui import look
from hettui.tui.widgets.bars import sparkline
from hettui.tui.widgets.columns import Col, Row
from hettui.views.results.detect import circumstances_text, type_meaning, verdict_text
from hettui.views.text import literal, short_time_text

_SEVERITY_STYLES = {"high": look.ATTACK, "medium": look.WARNING, "low": look.MUTED}
_DOMAIN_CELLS = 24
_VERDICT_MARKS = {
    TRUE: (look.CAUTION, look.ATTACK),
    HARMLESS: (look.TICK, look.GOOD),
    TO_CHECK: ("?", look.WARNING),
}


def columns(lines: pd.DataFrame, table: IncidentTable) -> list[Col]:
    """Those that these incidents have something for."""
    schema = table.detector.schema
    hosts = [Col(end, cell=partial(_address, end)) for end in ("source", "destination")]
    every = [
        Col("rank", "#"),
        Col("verdict", "", lambda row, _: Text(*_VERDICT_MARKS.get(row["verdict"], ("", "")))),
        Col("severity", "level", _severity),
        Col("behaviour"),
        *hosts * schema.hosts,
        Col("start", cell=_time if schema.times else _place, width=12 if schema.times else None),
        Col("service", optional=schema.hosts),
        Col("flows", optional=True),
        Col("label", optional=True),
        Col("domain", optional=True),
        Col("direction", optional=True),
        Col("timeline", cell=lambda row, _: _timeline(row["timeline"]), optional=True),
        Col("lasted", right=True, optional=True),
    ]
    return [one for one in every if one.name in lines and lines[one.name].notna().any()]


def evidence(incident: Incident, table: IncidentTable, timeline: list[int]) -> Group:
    """Its verdict, what its source did, and when."""
    lines: list[Text | Table] = []
    if incident.verdict:
        mark, style = _VERDICT_MARKS[incident.verdict]
        lines.append(literal(f"{mark} {verdict_text(incident)}", style))
    reasons = Table.grid(padding=(0, 1))
    reasons.add_column(style=look.MUTED)
    reasons.add_column(overflow="fold", no_wrap=False)
    for reason in incident.reasons[1:]:
        reasons.add_row(look.BULLET, literal(reason))
    lines += literal(incident.summary), reasons
    circumstances = f"{circumstances_text(incident, table)} ({type_meaning(incident.type)})"
    lines.append(literal(circumstances, look.MUTED))
    if timeline:
        lines.append(Text.assemble(_timeline(timeline, 2), (f"  {incident.lasted}", look.MUTED)))
    return Group(*lines)


def _severity(row: Row, width: int) -> Text:
    return Text(row["severity"], _SEVERITY_STYLES[row["severity"]])


def _address(end: str, row: Row, width: int) -> str:
    """Several addresses of one domain go by its name.

    A long one loses its middle, since IPv6 neighbours differ only at the end.
    """
    text: str = row[end]
    if end == "destination" and text == SEVERAL and pd.notna(row["domain"]):
        text = row["domain"]
        width = width or _DOMAIN_CELLS
    if not width or len(text) <= width:
        return text
    head = (width - 1) // 2
    return text[:head] + look.ELLIPSIS + text[head + 1 - width :]


def _time(row: Row, width: int) -> str:
    return "" if pd.isna(row["start"]) else short_time_text(math.floor(row["start"]))[:-3]


def _place(row: Row, width: int) -> str:
    return f"flow {row['start']:,.0f}"


def _timeline(flows: list[int], cell: int = 1) -> Text:
    top = max(*flows, 1)
    return sparkline((count / top for count in flows for _ in range(cell)), look.ATTACK)
