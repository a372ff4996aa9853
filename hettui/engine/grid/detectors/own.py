"""The papers' detectors, hettui's own, and the two floors."""

import numpy as np

from hettui.core.arrays import Floats
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.detect.analysis import NO_BASELINE, score_flows
from hettui.engine.detect.learning import learn
from hettui.engine.detect.outliers.score import COMPONENTS
from hettui.engine.duplicates import group_rows
from hettui.engine.evaluation.floors import BestColumn
from hettui.engine.grid.detectors.base import Scores, in_blocks
from hettui.engine.grid.task import Task
from hettui.engine.rare.population import Attributes, Population
from hettui.engine.rare.ranking import rankings
from hettui.engine.rare.scorer import Scorer
from hettui.engine.rare.settings import RareSettings
from hettui.engine.replay.scores import NOISY_SHARE, noise_shares
from hettui.engine.replay.settings import ReplaySettings
from hettui.engine.replay.space import fit_space
from hettui.flows.table import Flows


def sliding_dbscan(task: Task, seed: int, progress: Progress) -> Scores:
    """`replay` at its defaults. A flow is flagged if it is noise in most of its windows."""
    settings = ReplaySettings()
    space = fit_space(task.baseline or task.scored, settings.min_loading, progress)
    shares = noise_shares(task.scored, settings, progress, space)
    return Scores(shares, shares > NOISY_SHARE)


def mtsc(task: Task, seed: int, progress: Progress) -> Scores:
    """`rare` at its defaults, negated, since a low score is rare."""
    settings = RareSettings()
    attributes = Attributes.of(task.scored, settings)
    distinct = task.scored.select(task.distinct.first_rows, "distinct")
    if task.baseline:
        rarity = _rarity_against(task.baseline, distinct, attributes, progress)
    else:
        population = Population.of(distinct, attributes)
        itemsets = population.mine(settings.support, settings.max_length, progress)
        rarity = next(iter(rankings(population, [itemsets], progress))).score(slice(None))
    return Scores(-rarity[task.distinct.of_row])


def flow_score(task: Task, seed: int, progress: Progress, component: str | None = None) -> Scores:
    """`detect` at its defaults, or one component of its score, which has no threshold."""
    baseline = learn(task.baseline, progress) if task.baseline else NO_BASELINE
    found = score_flows(task.scored, progress=progress, baseline=baseline)
    if component:
        return Scores(found.components()[COMPONENTS.index(component)].astype(float))
    return Scores(found.totals(), found.flagged)


def random_scores(task: Task, seed: int, progress: Progress) -> Scores:
    """The floor of knowing nothing."""
    return Scores(np.random.default_rng([seed, 1]).random(len(task.scored)), seeded=True)


def best_column(task: Task, seed: int, progress: Progress) -> Scores:
    """The floor of one column, chosen with the labels."""
    column = BestColumn.of(task.scored, task.labels, progress)
    if column is None:
        raise InputError("no column says what a flow did")
    return Scores(column.scores(task.scored), notes=(f"{column.name}, chosen with the labels",))


def _rarity_against(
    baseline: Flows, flows: Flows, attributes: Attributes, progress: Progress
) -> Floats:
    """Both are rows of one table, so their texts have the same codes."""
    groups = group_rows(baseline, attributes.categorical + attributes.numeric)
    known = baseline.read(groups.first_rows, attributes.categorical).T
    scorer = Scorer.fit(known, baseline.read(groups.first_rows, attributes.numeric).T)

    def rarity(rows: slice) -> Floats:
        categories = flows.read(rows, attributes.categorical).T
        score1, score2 = scorer.scores(categories, flows.read(rows, attributes.numeric).T)
        return score1 * score2

    return in_blocks(rarity, len(flows), progress)
