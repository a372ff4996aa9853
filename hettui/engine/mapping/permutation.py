"""What the scores come to by chance, for the permutation rule.

Point and contextual: the file's labels are laid over normal rows alone, from a random start. The
label pattern is all that the collective score reads, so for that one the labels are shuffled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.engine.mapping.deviations import Deviations, DeviationTotals, deviations_in
from hettui.engine.mapping.measures import Measures, ScoreInputs
from hettui.engine.mapping.positions import class_rows
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.mapping.survey import count_repeats, widened
from hettui.engine.moments import Moments
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class StandIns:
    """The labels of `flows` over its normal rows, read from `shift` on."""

    flows: Flows
    normal_rows: Ints
    shift: int

    @property
    def features(self) -> tuple[str, ...]:
        return self.flows.features

    def labels(self, rows: slice) -> Ints:
        return self.flows.labels(rows)

    def read(self, rows: Rows, columns: Sequence[str]) -> Floats:
        # Turning back at the ends, where wrapping round would make a jump in every clock.
        lap = 2 * len(self.normal_rows)
        steps = (np.r_[rows].astype(np.int64) + self.shift) % lap
        return self.flows.read(self.normal_rows[np.minimum(steps, lap - 1 - steps)], columns)


def draw_null(
    flows: Flows, measures: Measures, settings: MapSettings, progress: Progress
) -> ScoreInputs:
    """Each draw costs as much as the mapping's second pass."""
    measures.require_room(settings.permutations, "--permutations")
    random = np.random.default_rng(settings.seed)
    normal_rows = class_rows(flows, NORMAL, progress)
    width = len(flows.features)
    blocks = flows.runner.blocks(len(flows), width)
    empty = DeviationTotals(flows.class_counts, width, settings)
    shared = (empty.trimmed, measures.normal, settings, empty.floors)
    jobs = [
        (StandIns(flows, normal_rows, shift), block, *shared)
        for shift in random.integers(2 * len(normal_rows), size=settings.permutations).tolist()
        for block in blocks
    ]
    found = flows.runner.run(_score_stand_ins, jobs, "Scoring normal rows", progress)
    draws = []
    for _ in range(settings.permutations):
        totals = DeviationTotals(flows.class_counts, width, settings)
        for block in islice(found, len(blocks)):
            totals.add(block)
        draws.append(totals.shares_and_means())
    outlying_share, mean_z, trimmed_z = map(np.stack, zip(*draws, strict=True))
    repeats = _shuffled_repeats(flows, random, settings, progress)
    return ScoreInputs(
        outlying_share, mean_z, trimmed_z, repeats[:, measures.labels] / measures.rows
    )


def _score_stand_ins(
    source: StandIns,
    block: slice,
    trimmed: Ints,
    normal: Moments,
    settings: MapSettings,
    floors: Floats,
) -> Deviations | None:
    rows = source.normal_rows
    context = settings.context_window
    first, last = np.searchsorted(rows, np.array([block.start, block.stop], rows.dtype))
    before = source.read(rows[max(first - context, 0) : first], source.features).T
    after = source.read(rows[last : last + context], source.features).T
    return deviations_in(source, block, trimmed, (before, after), normal, settings, floors)


def _shuffled_repeats(
    flows: Flows,
    random: np.random.Generator,
    settings: MapSettings,
    progress: Progress,
) -> Ints:
    classes = len(flows.classes.names)
    reach = settings.collective_window
    labels = np.arange(classes, dtype=np.min_scalar_type(classes)).repeat(flows.class_counts)
    spans = [widened(block, reach) for block in flows.runner.blocks(len(flows), 1)]
    repeats = np.zeros((settings.permutations, classes), np.int64)
    for draw in range(settings.permutations):
        progress("Shuffling labels", draw, settings.permutations)
        random.shuffle(labels)
        jobs = ((labels[around], own, reach, classes) for around, own in spans)
        repeats[draw] = sum(LOCAL.stream(count_repeats, jobs))  # the labels are here
    return repeats
