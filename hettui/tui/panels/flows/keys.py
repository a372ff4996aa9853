"""The Flows panel's keys and help."""

from textual.binding import BindingType

from hettui.tui.keys import key

HELP = """Every flow, as it was read. Row is its place in the input. Where another panel
led here, a dot marks the flows that it meant, and the rest are their neighbours.

A filter is conditions side by side, with or, not and brackets:

dport=22,80,8000..8080   bytes>1.5M   duration<5ms
src=10.0.0.0/8   host=fe80::/10   service~http   state=S*
label!=normal   label="Web Attack"   service=""
time=2015-01-22T11:50..12:30   time=22:00..06:00

Any column goes by its own name. These work in every format: src, dst, host, sport, dport, port,
proto, service, state, time, duration, bytes, packets, label and row."""


BINDINGS: list[BindingType] = [
    key("flows.filter", "f", "filter", "filter", "Edit the filter", True),
    key("flows.search", "slash", "search", "search", "Search for text or a number", True),
    key("table.open", "enter", "open", "detail", "Show every cell, and file and line", True),
    key("flows.sort-down", ">", "sort(True)", "sort", "Sort by this column, greatest first", True),
    key("flows.sort-up", "<", "sort(False)", "sort up", "Sort by this column, least first"),
    key("table.invert", "I", "invert", "invert", "Invert the sort"),
    key("flows.next", "n", "step('found', 1)", "next", "Go to the next match", True),
    key("flows.previous", "N", "step('found', -1)", "previous", "Go to the match before"),
    key("flows.mark", "m", "step('marked', 1)", "next mark", "Go to the next mark", True),
    key("flows.mark-back", "M", "step('marked', -1)", "mark before", "Go to the mark before"),
    key("flows.keep", "=", "narrow('=')", "keep", "Keep the flows with this value", True),
    key("flows.drop", "!", "narrow('!=')", "drop", "Drop the flows with this value"),
    key("flows.clear", "x", "clear", "unfilter", "Clear the filter, and stay on this flow"),
    key("flows.pin", "p", "pin", "pin", "Pin or unpin this column", True),
    key("flows.hide", "minus", "hide", "hide", "Hide this column", True),
    key("flows.unhide", "plus", "unhide", "unhide", "Show the hidden columns", True),
    key("flows.columns", "v", "columns", "columns", "Go to a column by name", True),
]
