"""The Flows panel on the UNSW slice repeated to full size: keys, sorting, filtering and export."""

import asyncio
import math
import statistics
import time
from typing import NamedTuple

import pandas as pd
from textual.app import App
from textual.widgets import DataTable

import hettui
from hettui.engine.listing.analysis import list_flows
from hettui.engine.listing.settings import ListSettings
from hettui.flows.filters import matching
from hettui.views.formats.saving import text_pieces
from hettui.views.results.listing import listing_view
from tests.benchmarks.harness import FULL_UNSW_ROWS, best_of, compare, repeated_unsw
from tests.tui.driving import workbench

KEYS = ("down", "pagedown", "right", "end")
BACK = {"right": "left", "end": "home"}
SIZES = ((80, 24), (200, 50))
PRESSES = 11
EXPORTED_ROWS = 100_000


class Press(NamedTuple):
    idle: float
    """Seconds until Textual's pilot finds the app idle again, which it checks every 20 ms."""
    cpu: float
    drawn: float
    """Seconds until the last frame that the key caused. An empty table draws none."""


class EmptyTable(App):
    def compose(self):
        yield DataTable()


def run(rows=FULL_UNSW_ROWS):
    path = repeated_unsw(rows)
    flows = hettui.load(path)
    for size in SIZES:
        asyncio.run(_keys(path, size))
    _sorting_and_filtering(flows)
    _export(flows)


async def _keys(path, size):
    """The target is a ratio of 0.20x or more: within 5x of a table that has nothing to draw."""
    async with EmptyTable().run_test(size=size) as pilot:
        peers = {key: await _median_press(pilot, key) for key in KEYS}
    async with workbench(path, size=size) as user:
        await user.press("5")
        for order in ("in file order", "sorted"):
            for key, peer in peers.items():
                ours = await _median_press(user.pilot, key)
                note = f"drawn after {1e3 * ours.drawn:.1f} ms; {ours.cpu / peer.cpu:.1f}x its CPU"
                what = f"`{key}` at {size[0]}x{size[1]}, {order}"
                compare(what, ours.idle, "empty DataTable", peer.idle, note)
            await user.press("v")
            await user.type("Sload")
            await user.press("enter", ">")


async def _median_press(pilot, key):
    presses = []
    for _ in range(PRESSES):
        if key in BACK:
            await pilot.press(BACK[key])
        presses.append(await _press(pilot, key))
    return Press(*map(statistics.median, zip(*presses, strict=True)))


async def _press(pilot, key):
    frames = []
    pilot.app.post_display_hook = lambda: frames.append(time.perf_counter())
    start, cpu = time.perf_counter(), time.process_time()
    await pilot.press(key)
    idle, cpu = time.perf_counter() - start, time.process_time() - cpu
    return Press(idle, cpu, frames[-1] - start if frames else math.inf)


def _sorting_and_filtering(flows):
    """The peer has just these columns in memory: text as read_csv gives it, then as categories."""
    frame = flows.frame(columns=["srcip", "proto", "dsport", "sbytes", "Sload"])
    frame["label"] = pd.Categorical.from_codes(flows.labels(), flows.classes.names)
    for name in ("sbytes", "Sload"):
        _sort(flows, frame[name], "pandas")
    for kind in ("str", "category"):
        frame = frame.astype(dict.fromkeys(["srcip", "proto", "label"], kind))
        _sort(flows, frame["srcip"], f"pandas, text as {kind}")
        _filter(flows, frame, f"pandas, text as {kind}")


def _sort(flows, cells, peer_name):
    ours = best_of(3, lambda: list_flows(flows, ListSettings(sort=cells.name, descending=True)))
    peer = best_of(3, lambda: cells.sort_values(ascending=False, kind="stable"))
    compare(f"stable sort by `{cells.name}`", ours, peer_name, peer, "the peer sorts one column")


def _filter(flows, frame, peer_name):
    def with_pandas():
        kept = (frame["proto"] == "tcp") & (frame["dsport"] < 1024) & (frame["label"] != "normal")
        return (kept & frame["srcip"].str.startswith("175.45.")).to_numpy().nonzero()[0]

    text = "proto=tcp dport<1024 src=175.45.0.0/16 label!=normal"
    assert matching(flows, text).tolist() == with_pandas().tolist()
    ours = best_of(5, lambda: matching(flows, text))
    compare("filter on four columns", ours, peer_name, best_of(5, with_pandas))


def _export(flows):
    listing = list_flows(flows, ListSettings(limit=EXPORTED_ROWS))
    frame = listing.frame()
    ours = best_of(2, lambda: sum(map(len, text_pieces(listing_view(listing), "csv"))))
    peer = best_of(1, lambda: frame.to_csv(index=False))
    compare("CSV export", ours, "pandas to_csv", peer, f"the first {len(listing):,} rows")
