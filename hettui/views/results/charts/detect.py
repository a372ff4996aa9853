"""When each incident's flows came."""

from collections.abc import Iterator

import numpy as np

from hettui.engine.detect.analysis import DetectResult
from hettui.views.chart import Chart, NoChart, Strips

_MOST_INCIDENTS = 20
_STRETCHES = 120


def incident_charts(result: DetectResult) -> Iterator[Chart]:
    """The highest incidents, on one axis."""
    incidents = result.incidents.assign(name=[incident.name for incident in result.shown])
    is_timed = bool(result.table.detector.schema.times)
    known = incidents.dropna(subset=["start", "bin_width"])
    shown = known.head(_MOST_INCIDENTS)
    if shown.empty:
        yield NoChart.because(
            "no incident has a time" if len(incidents) else "there is no incident"
        )
        return
    rows = shown.to_dict("records")
    own_edges = [r["start"] + r["bin_width"] * np.arange(len(r["timeline"]) + 1) for r in rows]
    first = min(edges[0] for edges in own_edges)
    last = max(first + _STRETCHES / 10, *(edges[-1] for edges in own_edges))
    shared = np.linspace(first, last, _STRETCHES + 1)
    heights = [
        np.diff(np.interp(shared, edges, np.cumsum([0, *row["timeline"]]))).round(9)
        for row, edges in zip(rows, own_edges, strict=True)
    ]
    note = "Each line has its own scale. On the right are its flows."
    if len(incidents) > len(shown):
        note += f" These are the first {len(shown)} of {len(incidents):,} incidents."
    yield Strips(
        "timeline",
        "When each incident's flows came",
        labels=[f"{r['rank']}. {r['behaviour']} ({r['severity']}) {r['name']}" for r in rows],
        heights=np.array(heights),
        texts=[f"{row['flows']:,}" for row in rows],
        span=(first, last),
        axis="time (UTC)" if is_timed else "flow",
        is_time=is_timed,
        note=note,
    )
