"""The order check: do neighbouring rows mean anything?"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hettui.core.progress import Progress, silent
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_SHUFFLED_FROM = 0.9
_RUNS_PER_CLASS_IN_BLOCKS = 2


class Order(StrEnum):
    """What the order of the rows is like."""

    NATURAL = "natural"
    SHUFFLED = "shuffled"
    BLOCKS = "blocks"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class OrderCheck:
    """The order of the rows, and the evidence for it in words."""

    verdict: Order
    reason: str


def check_order(flows: Flows, progress: Progress = silent) -> OrderCheck:
    """Natural if time never runs backwards; otherwise judged by how the labels alternate."""
    counts = flows.class_counts
    has_normal = bool(counts[NORMAL])
    jobs = [(flows, block, has_normal) for block in flows.runner.blocks(len(flows), 2)]
    steps = flows.runner.run(_count_steps, jobs, "Checking the order", progress)
    forwards, backwards, changes = map(int, sum(steps, np.zeros(3, np.int64)))
    if forwards and not backwards:
        return OrderCheck(Order.NATURAL, "the times are in order")
    classes = int(np.count_nonzero(counts))
    if classes < 2:
        return OrderCheck(Order.UNKNOWN, "no ordered times or differing labels to judge by")

    groups = np.array([counts[NORMAL], counts[1:].sum()]) if has_normal else counts
    changes_by_chance = len(flows) - float(np.square(groups, dtype=float).sum()) / len(flows)
    alternation = changes / changes_by_chance
    who = "attack and normal" if has_normal else "the classes"
    if alternation < _SHUFFLED_FROM and changes + 1 <= _RUNS_PER_CLASS_IN_BLOCKS * classes:
        return OrderCheck(Order.BLOCKS, f"{who} form only {changes + 1:,} runs")
    verdict = Order.SHUFFLED if alternation >= _SHUFFLED_FROM else Order.NATURAL
    return OrderCheck(verdict, f"{who} alternate {alternation:.3f} times as often as by chance")


def _count_steps(flows: Flows, block: slice, has_normal: bool) -> tuple[int, int, int]:
    """From each row to the next: steps forwards in time, steps backwards, changes of label."""
    rows = slice(block.start, block.stop + 1)
    labels = flows.labels(rows)
    groups = labels != NORMAL if has_normal else labels
    changes = int(np.count_nonzero(groups[1:] != groups[:-1]))
    time = flows.with_role(Role.TIME)
    if time is None:
        return 0, 0, changes
    gaps = np.diff(flows.read(rows, [time.name])[0])
    return int(np.count_nonzero(gaps > 0)), int(np.count_nonzero(gaps < 0)), changes
