"""A host's traffic over time, and groups of flows by size."""

from collections.abc import Iterator
from dataclasses import replace

from hettui.core.wording import duration_text, size_text
from hettui.engine.host.activity import INBOUND, OUTBOUND, Activity
from hettui.engine.listing.groups import Groups
from hettui.views.chart import Bars, BarSeries, Chart, NoChart, Strips
from hettui.views.results.charts.bars import MOST_LINES
from hettui.views.results.listing import listing_view


def host_charts(activity: Activity) -> Iterator[Chart]:
    """Connections each way, and bytes each way if the flows tell them apart."""
    traffic = activity.traffic
    if traffic.empty:
        yield NoChart.because("the host's flows have no time")
        return
    known = traffic.dropna(axis=1, how="all")
    counts = {way: f"{way} connections" for way in (INBOUND, OUTBOUND)}
    sizes = {way: f"bytes {way}" for way in ("sent", "received") if way in known}
    if len(sizes) < 2 and "bytes" in known:
        sizes = {"bytes": "bytes"}
    peaks = traffic.max()
    step = duration_text(activity.bucket)
    yield Strips(
        "traffic",
        f"The traffic of {activity.address}",
        labels=[*counts.values(), *sizes.values()],
        heights=traffic[[*counts, *sizes]].fillna(0).to_numpy(float).T,
        texts=[
            *(f"{peaks[way]:,.0f}" for way in counts),
            *(size_text(peaks[way]) for way in sizes),
        ],
        span=(traffic["time"].iloc[0], peaks["time"] + activity.bucket),
        axis="time (UTC)",
        is_time=True,
        note=f"Each line has its own scale. On the right is its peak, in a bucket of {step}.",
    )


def groups_charts(groups: Groups) -> Iterator[Chart]:
    """The flows and bytes of the first groups, in the order in which they are listed."""
    every, listing = groups.every, groups.listing
    count = min(len(listing), MOST_LINES)
    if not count:
        yield NoChart.because("there is no group")
        return
    keys = {name: listing.known[name] for name in every.keys}
    named = replace(listing, fields=keys, settings=replace(listing.settings, limit=count))
    labels = [
        ", ".join(cell or "(none)" for cell in row) for row in listing_view(named).tables[0].rows
    ]
    flows, sizes = (
        listing.flows.frame(
            listing.positions(slice(count)), [every.measures["flows"], every.measures["bytes"]]
        )
        .to_numpy(float)
        .T
    )
    series = [BarSeries("flows", list(flows), [f"{one:,.0f}" for one in flows])]
    if every.has_bytes:
        series.append(BarSeries("bytes", list(sizes), list(map(size_text, sizes))))
    total = len(listing.flows)
    title = f"Flows by {', '.join(every.keys)}"
    cut = f" These are the first {count} of {total:,} groups." if total > count else ""
    yield Bars("groups", title, labels, series, note=f"{title}.{cut}")  # alone, it has no title
