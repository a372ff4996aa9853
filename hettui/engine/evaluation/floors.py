"""The floors that a detector should clear: knowing nothing, and the best single column."""

from dataclasses import dataclass, replace

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.progress import Progress, silent
from hettui.engine.evaluation.bootstrap import Bootstrap, Estimate
from hettui.engine.evaluation.confusion import mcc_of
from hettui.engine.evaluation.roc import roc_area
from hettui.engine.evaluation.scores import Figures
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_SAMPLE_ROWS = 25_000  # of the attacks, and as many of the normal rows


@dataclass(frozen=True, eq=False)
class BestColumn:
    """The feature with the highest ROC-AUC. The labels choose it, and which way it points."""

    name: str
    sign: int = 1
    attack_shares: Floats | None = None
    """For text, each value's share of attacks, which is its score."""
    cut: float = 0.0
    """The lowest score to flag, for the highest MCC."""

    @classmethod
    def of(cls, flows: Flows, labels: Ints, progress: Progress = silent) -> "BestColumn | None":
        """Choose on a sample of the rows, leaving out negative classes. None without features."""
        random = np.random.default_rng(0)
        kinds = (np.flatnonzero(labels == NORMAL), np.flatnonzero(labels > NORMAL))
        samples = [random.choice(one, min(len(one), _SAMPLE_ROWS), replace=False) for one in kinds]
        rows = np.sort(np.concatenate(samples))
        attack = labels[rows] > NORMAL
        best = None
        highest = 0.0
        for done, name in enumerate(flows.behaviour):
            progress("Trying each column", done, len(flows.behaviour))
            shares = None
            if flows.column(name).is_coded:
                codes = flows.codes(rows, name)
                values = len(flows.values(name))
                shares = np.bincount(codes, attack, values) / np.bincount(codes, None, values).clip(
                    1
                )
            area = roc_area(attack, cls(name, 1, shares).scores(flows, rows))
            if max(area, 1 - area) > highest:
                highest = max(area, 1 - area)
                best = cls(name, 1 if area >= 0.5 else -1, shares)
        if best is None:
            return None
        return replace(best, cut=_best_cut(best.scores(flows, rows), attack, *map(len, kinds)))

    def scores(self, flows: Flows, rows: Rows = slice(None)) -> Floats:
        """These rows' scores, high for attacks."""
        if self.attack_shares is not None:
            return self.attack_shares[flows.codes(rows, self.name)]
        values: Floats = flows.read(rows, [self.name])[0]
        values *= self.sign
        return values


def blind_figures(bootstrap: Bootstrap, *, flags: bool) -> Figures:
    """The figures of flagging every row, or none. They follow from the counts, with no interval."""
    rows = {label: len(stratum.rows) for label, stratum in bootstrap.strata.items()}
    normals = rows.pop(NORMAL, 0)
    attacks = sum(rows.values())
    values = {}
    if attacks:
        values["own_recall"] = float(flags)
    if normals:
        values["own_false_alarms"] = float(flags)
    if attacks and normals:
        values |= {"auc": 0.5, "ap": attacks / (attacks + normals), "mcc": 0.0}
    return {name: Estimate(value, np.zeros(0), 0, 0) for name, value in values.items()}


def _best_cut(scores: Floats, attack: Bools, normals: int, attacks: int) -> float:
    """`scores` are a sample's. Its shares are scaled to so many normal rows and attacks."""
    cuts = np.unique(scores[attack])[::-1]
    caught, alarms = (
        1 - np.sort(scores[kind]).searchsorted(cuts) / kind.sum() for kind in (attack, ~attack)
    )
    return float(cuts[mcc_of(caught * attacks, alarms * normals, attacks, normals).argmax()])
