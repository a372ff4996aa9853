"""The first pass: what normal rows look like, and how often each class repeats."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.moments import Moments
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

Surroundings = tuple[Floats, Floats]
"""The nearest normal rows before a block and after it, however far away they lie."""


@dataclass(frozen=True, eq=False)
class BlockSurvey:
    """One job's normal moments and each class's repeats, by the bootstrap's blocks within it."""

    normals: list[Moments]
    repeats: Ints
    normal_neighbours: Ints
    head: Floats
    tail: Floats
    """The job's first and last normal rows, a context window of each."""

    @property
    def normal_rows(self) -> int:
        """How many the job holds."""
        return sum(part.count for part in self.normals)


def survey_block(flows: Flows, block: slice, edges: Ints, settings: ScoreSettings) -> BlockSurvey:
    """The first pass over one job's rows, cut at `edges`."""
    cells = flows.read(block, flows.features)
    is_normal = flows.labels(block) == NORMAL
    normal_rows = np.flatnonzero(is_normal)
    context = settings.context_window
    return BlockSurvey(
        [Moments.of(cells, is_normal[first:end], first) for first, end in pairwise(edges.tolist())],
        *block_repeats(flows, block, edges, settings.collective_window),
        head=cells.T[normal_rows[:context]],
        tail=cells.T[normal_rows[-context:]],
    )


def surroundings_of(blocks: list[BlockSurvey], context: int) -> list[Surroundings]:
    """The `context` normal rows on each side of each job."""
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
    return list(zip(before, reversed(list(after)), strict=True))


def block_repeats(flows: Flows, block: slice, edges: Ints, reach: int) -> tuple[Ints, Ints]:
    """Over a class's rows, how many others are at most `reach` away.

    First each attack's own, by stretch between `edges` and class. Then the normal ones, by class.
    """
    start = max(block.start - reach, 0)
    labels = flows.labels(slice(start, block.stop + reach)).astype(np.intp)
    repeats = np.zeros((len(edges) - 1, len(flows.classes.names)), np.int64)
    normal_neighbours = np.zeros(repeats.shape[1], np.int64)
    _count_repeats(labels, edges + (block.start - start), reach, repeats, normal_neighbours)
    return repeats, normal_neighbours


@kernel
def _count_repeats(
    labels: Ints, edges: Ints, reach: int, repeats: Ints, normal_neighbours: Ints
) -> None:
    near = np.zeros(repeats.shape[1], np.int64)  # by class, in a window that slides
    for row in range(min(edges[0] + reach, len(labels))):
        near[labels[row]] += 1
    normals = near[NORMAL]  # counted apart, where it stays in a register
    for stretch in range(len(repeats)):
        for row in range(edges[stretch], edges[stretch + 1]):
            if row + reach < len(labels):
                if labels[row + reach] == NORMAL:
                    normals += 1
                else:
                    near[labels[row + reach]] += 1
            if row > reach:
                if labels[row - reach - 1] == NORMAL:
                    normals -= 1
                else:
                    near[labels[row - reach - 1]] -= 1
            if labels[row] == NORMAL:
                normal_neighbours[NORMAL] += normals - 1
            else:
                normal_neighbours[labels[row]] += normals
                repeats[stretch, labels[row]] += near[labels[row]] - 1
