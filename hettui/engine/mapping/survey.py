"""The first pass: what normal rows look like, and how often each class repeats."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.moments import Moments
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

Surroundings = tuple[Floats, Floats]
"""The nearest normal rows before a block and after it, however far away they lie."""


@dataclass(frozen=True, eq=False)
class BlockSurvey:
    """One block's normal moments, and each class's repeats."""

    normal: Moments
    repeats: Ints
    head: Floats
    tail: Floats
    """The block's first and last normal rows, a context window of each."""


@dataclass(frozen=True, eq=False)
class Survey:
    """The whole file's normal moments and repeats, and each block's surroundings."""

    normal: Moments
    repeats: Ints
    surroundings: list[Surroundings]


def survey_block(flows: Flows, block: slice, settings: ScoreSettings) -> BlockSurvey:
    """The first pass over one block."""
    cells = flows.read(block, flows.features)
    is_normal = flows.labels(block) == NORMAL
    normal_rows = np.flatnonzero(is_normal)
    context = settings.context_window
    head = cells.T[normal_rows[:context]]
    tail = cells.T[normal_rows[-context:]]
    repeats = block_repeats(flows, block, settings.collective_window)
    return BlockSurvey(Moments.of(cells, is_normal), repeats, head, tail)


def merge_surveys(blocks: list[BlockSurvey], context: int) -> Survey:
    """Add up the blocks, and find the `context` normal rows on each side of each."""
    nothing = blocks[0].head[:0]
    before = accumulate(
        (block.tail for block in blocks[:-1]),
        lambda far, near: np.concatenate([far, near])[-context:],
        initial=nothing,
    )
    after = accumulate(
        (block.head for block in blocks[:0:-1]),
        lambda far, near: np.concatenate([near, far])[:context],
        initial=nothing,
    )
    return Survey(
        normal=sum((block.normal for block in blocks[1:]), blocks[0].normal),
        repeats=np.sum([block.repeats for block in blocks], axis=0),
        surroundings=list(zip(before, reversed(list(after)), strict=True)),
    )


def block_repeats(flows: Flows, block: slice, reach: int) -> Ints:
    """`count_repeats` for one block: the sum behind the collective score."""
    around, own = widened(block, reach)
    return count_repeats(flows.labels(around), own, reach, len(flows.classes.names))


def widened(block: slice, reach: int) -> tuple[slice, slice]:
    """The block with `reach` rows on each side, and where the block lies in that."""
    start = max(block.start - reach, 0)
    return slice(start, block.stop + reach), slice(block.start - start, block.stop - start)


def count_repeats(labels: Ints, own: slice, reach: int, classes: int) -> Ints:
    """By attack class: over its rows in `own`, the others of the class at most `reach` away."""
    rows = np.flatnonzero(labels != NORMAL)
    # One sorted line on which classes lie too far apart to reach each other.
    stretch = len(labels) + reach
    line = np.sort(labels[rows].astype(np.int64) * stretch + rows)
    near = np.searchsorted(line, line + reach, "right") - np.searchsorted(line, line - reach) - 1
    owner, row = np.divmod(line, stretch)
    counted = (row >= own.start) & (row < own.stop)
    return np.bincount(owner, near * counted, classes).astype(np.int64)


def repetition_by_chance(class_rows: Ints, rows: int, reach: int) -> Floats:
    """The collective score that a class has, on average, once the rows are shuffled."""
    reach = min(reach, rows - 1)
    neighbours = 2 * reach - reach * (reach + 1) / rows
    return neighbours * (class_rows - 1) / max(rows - 1, 1)
