import pandas as pd
import pytest
from rich.console import Console

import hettui
from hettui.core.wording import duration_text, size_text
from hettui.views.formats.terminal import rich_view
from hettui.views.results.listing import flows_view
from hettui.views.text import short_time_text
from tests.views.rendering import render


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0 s"),
        (0.000011, "11 µs"),
        (0.036133, "36.1 ms"),
        (0.9996, "1 s"),
        (59.94, "59.9 s"),
        (59.96, "1m 00s"),
        (3_599.6, "1h 00m"),
        (86_399, "1d 00h"),
        (270_001.331436, "3d 03h"),
        (-1.5, "-1.5 s"),
        (float("nan"), ""),
        (float("inf"), "inf s"),
    ],
)
def test_a_duration_is_in_the_units_that_suit_it(seconds, text):
    assert duration_text(seconds) == text


@pytest.mark.parametrize(
    ("size", "text"),
    [(0, "0 B"), (999, "999 B"), (1_460, "1.46 kB"), (999_500, "1 MB"), (float("nan"), "")],
)
def test_a_size_has_three_figures(size, text):
    assert size_text(size) == text


def test_a_short_time_has_no_year_or_fraction():
    assert short_time_text(1545407414.977) == "Dec 21 15:50:14"


def test_a_terminal_rounds_flows_and_every_export_is_exact():
    cells = {"ts": 1545407414.977123, "duration_ms": 270001331.436, "src_bytes": 1460, "port": 8080}
    view = flows_view(hettui.load(pd.DataFrame([cells])))
    console = Console(width=120)
    with console.capture() as screen:
        console.print(rich_view(view))
    assert screen.get().split()[-8:] == ["Dec", "21", "15:50:14", "3d", "03h", "1.46", "kB", "8080"]
    for format in ("table", "csv", "json", "markdown", "html"):
        assert "270001331.436" in render(view, format)
