"""How well the scores agree with labels that they never saw."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.core.runners import LOCAL
from hettui.engine.detect.encoding import has_hosts, roles_of
from hettui.engine.detect.recipe import SECONDS_A_FLOW
from hettui.engine.evaluation.confusion import Confusion, mcc_of
from hettui.engine.evaluation.roc import Negatives, Scores
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

COLUMN_SAMPLE = 50_000
_EPISODE = ["class", "source", "period"]


@dataclass(frozen=True, eq=False)
class Evaluation:
    detectors: pd.DataFrame
    """This detector beside flagging nothing, flagging everything and the best single column."""
    classes: pd.DataFrame
    """Each attack's `recall` by flow and `incident_recall` by episode."""
    best_column: str | None


@dataclass(frozen=True, eq=False)
class Curve:
    """The scores of the attacks and of the normal flows, each sorted."""

    attacks: Scores
    normals: Scores

    @classmethod
    def of(cls, scores: Scores, actual: Bools) -> "Curve":
        normals, attacks = scores[~actual], scores[actual]
        normals.sort()
        attacks.sort()
        return cls(attacks, normals)

    @cached_property
    def roc_auc(self) -> float:
        return Negatives(self.normals).area_under(self.attacks)

    @property
    def average_precision(self) -> float:
        total, count = 0.0, len(self.attacks)
        for rows in LOCAL.blocks(count, 1):
            caught, false = self._reaching(self.attacks[rows])
            total += float((caught / (caught + false)).sum())
        return total / count if count else math.nan

    def best_cut(self) -> Confusion:
        """The cut with the highest MCC, among a thousand at most."""
        cuts = np.unique(self.attacks)[::-1]
        caught, false = self._reaching(cuts[:: len(cuts) // 1000 + 1])
        best = mcc_of(caught, false, len(self.attacks), len(self.normals)).argmax()
        return self.table(int(caught[best]), int(false[best]))

    def table(self, caught: int, false: int) -> Confusion:
        return Confusion(caught, false, len(self.normals) - false, len(self.attacks) - caught)

    def _reaching(self, cuts: Scores) -> tuple[Ints, Ints]:
        caught, false = (len(one) - one.searchsorted(cuts) for one in (self.attacks, self.normals))
        return caught, false


def _by_class(flows: Flows, flagged: Bools, gap: float) -> pd.DataFrame:
    """A true incident is one source's flows of one class, until a period of `gap` has none."""
    jobs = [(flows, block, flagged, gap) for block in flows.runner.blocks(len(flows), 1)]
    parts = flows.runner.here.stream(_cells, jobs)
    cells = pd.concat(parts).groupby(_EPISODE).sum().reset_index()
    before = cells.shift(fill_value=0)
    same = (cells["class"] == before["class"]) & (cells["source"] == before["source"])
    episode = (~same | (cells["period"] - before["period"] > 1)).cumsum().rename("episode")
    episodes = cells.groupby(["class", episode])[["flows", "flagged"]].sum()
    totals = episodes.assign(incidents=1, found=episodes["flagged"] > 0).groupby("class").sum()
    table = pd.DataFrame(
        {
            "attack": [flows.classes.names[number] for number in totals.index],
            "flows": totals["flows"],
            "recall": totals["flagged"] / totals["flows"],
            "incidents": totals["incidents"],
            "incident_recall": totals["found"] / totals["incidents"],
        }
    )
    return table.reset_index(drop=True)


def _cells(flows: Flows, block: slice, flagged: Bools, gap: float) -> pd.DataFrame:
    labels, roles = flows.labels(block), roles_of(flows)
    rows = block.start + np.flatnonzero(labels != NORMAL)
    cells = pd.DataFrame({"class": labels[rows - block.start], "source": 0})
    if has_hosts(roles):
        cells["source"] = flows.read(rows, [roles[Role.SOURCE].name])[0]
    clock = roles.get(Role.TIME)
    times = flows.read(rows, [clock.name])[0] if clock else rows * SECONDS_A_FLOW
    cells = cells.assign(period=times // gap, flagged=flagged[rows].astype(int), flows=1)
    return cells.groupby(_EPISODE, sort=False).sum().reset_index()


def evaluate(flows: Flows, scores: Scores, flagged: Bools, gap: float) -> Evaluation:
    blocks = flows.runner.blocks(len(flows), 1)
    actual = np.concatenate([flows.labels(rows) != NORMAL for rows in blocks])
    caught, alerts = int(np.count_nonzero(flagged & actual)), int(np.count_nonzero(flagged))
    curve = Curve.of(scores, actual)
    lines = [_line("hettui", curve, curve.table(caught, alerts - caught))]
    curve.attacks[:] = curve.normals[:] = 0  # as a blind detector scores them
    curve = Curve(curve.attacks, curve.normals)
    lines.append(_line("flag nothing", curve, curve.table(0, 0)))
    lines.append(
        _line("flag everything", curve, curve.table(len(curve.attacks), len(curve.normals)))
    )
    column = None
    if best := _best_column(flows, actual):
        column, curve = best
        lines.append(_line("best single column", curve, curve.best_cut()))
    return Evaluation(pd.DataFrame(lines), _by_class(flows, flagged, gap), column)


def _line(name: str, curve: Curve, table: Confusion) -> dict[str, str | float]:
    return {
        "detector": name,
        "roc_auc": curve.roc_auc,
        "average_precision": curve.average_precision,
        "mcc": table.mcc,
        "false_alarm_rate": table.false_alarm_rate,
        "recall": table.recall,
    }


def _best_column(flows: Flows, actual: Bools) -> tuple[str, Curve] | None:
    """With hindsight: the column, its direction, and for text the order of its values."""
    size = min(len(flows), COLUMN_SAMPLE)
    rows = np.sort(np.random.default_rng(0).choice(len(flows), size, replace=False))
    actual, curves = actual[rows], []
    if actual.all() or not actual.any():
        return None
    for name in flows.behaviour:
        values = flows.read(rows, [name])[0]
        if flows.column(name).is_coded:
            codes = pd.factorize(values)[0]
            values = (np.bincount(codes, actual) / np.bincount(codes))[codes]
        curve = Curve.of(values, actual)
        curves.append((name, curve if curve.roc_auc >= 0.5 else Curve.of(-values, actual)))
    return max(curves, key=lambda entry: entry[1].roc_auc, default=None)
