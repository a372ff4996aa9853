"""The filter language of `--where` and the Flows panel. A filter is parsed, never run as code."""

from dataclasses import replace

import numpy as np

from hettui.core.arrays import Ints, position_type
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.flows.filters.absent import absent_values
from hettui.flows.filters.blocks import Block
from hettui.flows.filters.conditions import Test, compiled
from hettui.flows.filters.syntax import FilterError, all_of, list_files, parse, quoted
from hettui.flows.indicators import read_indicators
from hettui.flows.table import Flows

__all__ = [
    "FilterError",
    "all_of",
    "check_filter",
    "filtered",
    "matching",
    "narrow",
    "passing",
    "quoted",
]


def check_filter(text: str) -> None:
    """Refuse bad syntax or a bad list before there are flows, and keep outputs off the lists."""
    for path in list_files(parse(text)):
        read_indicators(path)


def filtered(flows: Flows, text: str, progress: Progress = silent) -> Flows:
    """The flows that match. No analysis can use an empty table, so none is an error."""
    if not text.strip():
        return flows
    kept, _ = narrow(flows, text, progress)
    if not len(kept):
        cause = f"none of the {len(flows):,} flows matches the filter {text!r}"
        advice = "Widen it, or look at the values with `hettui flows`"
        raise InputError(cause, " ".join([*kept.notes[len(flows.notes) :], advice]))
    return kept


def narrow(flows: Flows, text: str, progress: Progress = silent) -> tuple[Flows, Ints]:
    """The flows that match, with a note on each value that may be mistyped, and their positions."""
    rows = matching(flows, text, progress)
    noted = replace(flows, notes=(*flows.notes, *absent_values(flows, text)))
    return noted.select(rows, f"filtered by {text}"), rows


def matching(
    flows: Flows, text: str, progress: Progress = silent, *, any_class: bool = False
) -> Ints:
    """The positions of the flows that match, in order.

    With `any_class` an unknown class is no fault, since a live log may not have shown it yet.
    """
    return passing(flows, compiled(parse(text), flows, any_class), "Filtering", progress)


def passing(flows: Flows, test: Test, stage: str, progress: Progress) -> Ints:
    """On one thread: each step is so short that threads would only wait for the interpreter."""
    kind = position_type(len(flows))
    found = [np.empty(0, kind)]
    for rows in flows.runner.blocks(len(flows), 1):
        progress(stage, rows.start, len(flows))
        found.append(np.add(test(Block(flows, rows)).nonzero()[0], rows.start, dtype=kind))
    return np.concatenate(found)
