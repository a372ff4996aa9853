import math

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.segment import Segment
from textual.strip import Strip

from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.panels.mapping.cells import short
from hettui.tui.shell.filters import AsciiOnly
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import GAP, Col, FrameRows, SortKey, share_out
from hettui.tui.widgets.heatmap import HeatMap
from hettui.tui.widgets.table import FrameTable
from hettui.views.text import number_text, printable
from tests.tui.driving import workbench

shares = st.floats(0, 1)


class Holder(Panel):
    def __init__(self, widget):
        super().__init__("Holder")
        self.widget, self.chosen = widget, []

    def compose(self):
        yield self.widget

    def on_frame_table_chosen(self, message):
        self.chosen.append((message.position, message.row["name"]))

    def on_heat_map_chosen(self, message):
        self.chosen.append((message.row, message.column, message.value))


async def hold(user, widget):
    user.panel.push(holder := Holder(widget))
    await user.wait()
    return holder


def in_ascii(text):
    return AsciiOnly().apply([Segment(text)], None)[0].text


@given(st.text().map(printable))
def test_the_ascii_filter_leaves_only_ascii_of_the_same_width(text):
    assert in_ascii(text).isascii()
    assert len(in_ascii(text)) == sum(map(cell_len, text))


def test_plot_markers_stay_distinct_in_ascii():
    markers = look.MARKERS + look.DOT + look.CROSS
    assert len(set(in_ascii(markers)) - {"?"}) == len(markers)


@given(shares, shares, st.integers(3, 40))
def test_a_bar_passes_its_mark_only_when_the_share_is_above_it(share, threshold, width):
    drawn = bar(share, width, threshold=threshold).plain
    assert len(drawn) == width
    assert (look.MARK + look.BAR in drawn) == (share > threshold)


def test_optional_columns_go_first_then_text_is_cut_but_never_a_number():
    columns = [Col("text"), Col("number"), Col("extra", optional=True), Col("bar", grow=5)]
    natural, prose = [30, 15, 10, 8], [True, False, True, False]
    assert share_out(columns, natural, prose, 100) == {0: 30, 1: 15, 2: 10, 3: 13}
    assert share_out(columns, natural, prose, 43 + 2 * GAP) == {0: 20, 1: 15, 3: 8}
    assert share_out(columns, natural, prose, 10)[1] == 15


async def test_a_table_sorts_scrolls_and_reports_the_frames_own_row():
    names = [f"x[/b]:a:\x1b{n}" for n in range(100)]
    frame = pd.DataFrame({"name": names, "score": (np.arange(100) * 7 % 100).astype(float)})
    frame.loc[3, "score"] = np.nan
    async with workbench(empty=True) as user:
        holder = await hold(user, FrameTable())
        holder.widget.show(frame)
        await user.press("G", "enter")
        assert r"x[/b]:a:\x1b99" in user.text
        await user.press("<", "g", "enter")
        assert "score▼" in user.text
        await user.press("I", "g", "enter", "G", "enter")
        assert holder.chosen == [(n, names[n]) for n in (99, 57, 0, 3)]
        holder.widget.show(frame.head(0))
        await user.press("down", "enter")
        assert len(holder.chosen) == 4
        assert "None." in user.text


def test_figures_written_as_text_sort_as_numbers():
    rows = FrameRows(pd.DataFrame({"share": ["10.0%", None, "9.5%", "1,200%"]}), None)
    rows.sort(SortKey("share", descending=True))
    assert rows.order == [3, 0, 2, 1]
    rows = FrameRows(pd.DataFrame({"id": [str(2**63 + 1), str(2**63), "-1"]}), None)
    rows.sort(SortKey("id", descending=False))
    assert rows.order == [2, 1, 0]


async def test_a_heat_map_keeps_its_cursor_in_sight():
    frame = pd.DataFrame(np.arange(600.0).reshape(30, 20)).add_prefix("c").add_prefix("r", axis=0)
    async with workbench(empty=True, size=(40, 10)) as user:
        holder = await hold(user, HeatMap())
        holder.widget.show(frame)
        holder.widget.action_move(28, 99)
        await user.press("down", "down", "left", "enter")
        assert holder.chosen == [("r29", "c18", 598)]
        assert "598.00" in user.text


async def test_a_heat_map_tells_apart_names_that_begin_alike():
    names = ["Web Attack - Brute Force", "Web Attack - XSS", "Reconnaissance of hosts"]
    async with workbench(empty=True, size=(60, 10)) as user:
        holder = await hold(user, HeatMap())
        holder.widget.show(pd.DataFrame(np.eye(3), names, names))
        await user.wait()
        assert "Web A…Force Web A…- XSS Reconnaiss…" in user.text


def test_a_column_of_numbers_has_one_count_of_decimals():
    frame = pd.DataFrame({"eps": [0.95, 3, np.nan], "mcc": [0.314, 1, 1e-9]})
    lines = [Strip(FrameRows(frame, None).line(row, False)).text.split() for row in range(3)]
    assert lines == [["0.95", "0.314"], ["3.00", "1.000"], ["1.00e-09"]]


def test_the_last_bit_does_not_decide_a_rounding_tie():
    near = [math.nextafter(1.695, 0), 1.695, math.nextafter(1.695, 2)]
    assert (set(map(short, near)), set(map(number_text, near))) == ({"1.7"}, {"1.70"})
