"""Everything that the passes measure. Types follow from it without touching the data again."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.mapping.deviations import DeviationTotals, deviations_in
from hettui.engine.mapping.published import Published, published_for
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.mapping.survey import merge_surveys, repetition_by_chance, survey_block
from hettui.engine.moments import Moments, require_measured
from hettui.engine.order import OrderCheck, check_order
from hettui.engine.scope import Scope
from hettui.flows.columns import Kind
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_MOST_DRAWN_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class ScoreInputs:
    """What scores follow from. Arrays run over attacks, then (for z) sides, then features."""

    outlying_share: Floats
    mean_z: Floats
    trimmed_z: Floats
    repetition: Floats


@dataclass(frozen=True, eq=False)
class Measures(ScoreInputs):
    """What the two passes found for each scored attack, before any threshold is applied."""

    scope: Scope
    order: OrderCheck
    published: Published | None
    attacks: tuple[str, ...]
    labels: Ints
    """Each attack's class number."""
    skipped: dict[str, int]
    features: tuple[str, ...]
    is_text: Bools
    normal: Moments
    rows: Ints
    chance: Floats
    out_of_context_share: Floats
    flat_windows: Ints

    def require_room(self, draws: int, option: str) -> None:
        """Refuse more random draws than memory should hold, before any is made."""
        each = len(self.attacks) * len(self.features)
        if draws * each > _MOST_DRAWN_CELLS:
            cause = f"{draws:,} draws are too many for {len(self.attacks):,} attack classes"
            fix = f"Lower {option} to {max(_MOST_DRAWN_CELLS // each, 1):,}, or raise --min-rows"
            raise InputError(cause, fix)


def measure(flows: Flows, settings: ScoreSettings, progress: Progress = silent) -> Measures:
    """Two passes: O(rows × features), plus O(context window × features) for each attack row."""
    flows.require_labels("Mapping", normal=True)
    flows.require_features()
    counts = flows.class_counts
    names = flows.classes.names
    width = len(flows.features)
    blocks = flows.runner.blocks(len(flows), width)

    surveys = flows.runner.run(
        survey_block, [(flows, block, settings) for block in blocks], "Learning normal", progress
    )
    survey = merge_surveys(list(surveys), settings.context_window)
    totals = DeviationTotals(counts, width, settings)
    # A generator, so that each job carries the floors of the blocks merged before it.
    jobs = (
        (flows, block, totals.trimmed, around, survey.normal, settings, totals.floors)
        for block, around in zip(blocks, survey.surroundings, strict=True)
    )
    for found in flows.runner.run(deviations_in, jobs, "Scoring attacks", progress, len(blocks)):
        totals.add(found)
    require_measured(flows.features, survey.normal.std, totals.sums.z)

    scored = np.flatnonzero(totals.is_scored)
    rows = totals.rows
    skipped = np.flatnonzero((counts > 0) & ~totals.is_scored)
    return Measures(
        *totals.shares_and_means(),
        repetition=survey.repeats[scored] / rows,
        scope=Scope.of(flows),
        order=check_order(flows, progress),
        published=published_for(flows),
        attacks=tuple(names[label] for label in scored),
        labels=scored,
        skipped={names[label]: int(counts[label]) for label in skipped if label != NORMAL},
        features=flows.features,
        is_text=np.array([flows.column(name).kind is Kind.TEXT for name in flows.features]),
        normal=survey.normal,
        rows=rows,
        chance=repetition_by_chance(rows, len(flows), settings.collective_window),
        out_of_context_share=totals.sums.out_of_context[scored] / rows[:, None],
        flat_windows=totals.sums.flat[scored].astype(np.int64),
    )
