"""The scores under other values of the settings, all from one more pair of passes."""

from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.mapping.deviations import deviations_of, read_attack_rows
from hettui.engine.mapping.measures import Measures
from hettui.engine.mapping.rule import ScoreInputs
from hettui.engine.mapping.settings import FirmnessSettings, ScoreSettings
from hettui.engine.mapping.survey import Surroundings, block_repeats, surroundings_of, survey_block
from hettui.engine.moments import Moments
from hettui.flows.table import Flows

FACTORS = (0.5, 0.75, 1.0, 1.5, 2.0)
"""The multiples of each setting that are tried."""
AS_SET = FACTORS.index(1.0)
VARIED = ("sigmas", "collective_window", "context_window")


def scaled(settings: FirmnessSettings, name: str, factor: float) -> FirmnessSettings:
    """The settings with one of `VARIED` multiplied. The paper's 2σ serves two scores."""
    if name == "sigmas":
        both = {key: factor * getattr(settings, key) for key in ("sigmas", "context_sigmas")}
        return replace(settings, **both)
    spec = next(spec for spec in ScoreSettings.specs() if spec.name == name)
    size: Any = int(np.clip(round(factor * getattr(settings, name)), spec.least, spec.most))
    return replace(settings, **{name: size})


def measure_factors(
    flows: Flows, measures: Measures, settings: FirmnessSettings, progress: Progress
) -> ScoreInputs:
    """What the scores follow from, with the factor as every array's first axis."""
    # Each varied setting moves a sum of its own, so one trial can try a factor on all three.
    trials = [reduce(partial(scaled, factor=factor), VARIED, settings) for factor in FACTORS]
    widest = trials[-1]
    width = len(flows.features)
    blocks = flows.runner.blocks(len(flows), width)
    jobs: list[tuple[Any, ...]] = [(flows, block, _uncut(block), widest) for block in blocks]
    surveys = list(flows.runner.run(survey_block, jobs, "Finding neighbours", progress))

    is_scored = np.isin(np.arange(len(flows.classes.names)), measures.labels)
    jobs = [
        (flows, block, is_scored, around, measures.normal, trials)
        for block, around in zip(
            blocks, surroundings_of(surveys, widest.context_window), strict=True
        )
    ]
    shape = (len(FACTORS), len(measures.labels))
    outlying, z, repeats = (np.zeros((*shape, *rest)) for rest in [(width,), (2, width), ()])
    for found in flows.runner.run(_sum_block, jobs, "Trying other settings", progress):
        if found:
            classes, *sums = found
            for total, part in zip((outlying, z, repeats), sums, strict=True):
                total[:, measures.labels.searchsorted(classes)] += part
    rows = measures.rows
    return ScoreInputs(outlying / rows[:, None], z / rows[:, None, None], repeats / rows)


def _uncut(block: slice) -> Ints:
    return np.array([0, block.stop - block.start])


def _sum_block(
    flows: Flows,
    block: slice,
    is_scored: Bools,
    around: Surroundings,
    normal: Moments,
    trials: list[FirmnessSettings],
) -> tuple[Ints, Floats, Floats, Floats] | None:
    """The scored classes that are here, and by trial their outlying rows, z and repeats."""
    edges = _uncut(block)
    if not is_scored.take(flows.labels(block)).any():
        return None
    rows = read_attack_rows(flows, block, edges, is_scored, around)
    sums = [deviations_of(rows, normal, trial).sums for trial in trials]
    reaches = [trial.collective_window for trial in trials]
    repeats = [block_repeats(flows, block, edges, reach)[0].sum(axis=0) for reach in reaches]
    return (
        rows.classes,
        np.array([one.outlying for one in sums]),
        np.array([one.z for one in sums]),
        np.array(repeats, float)[:, rows.classes],
    )
