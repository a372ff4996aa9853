"""How well a score ranks each class of attack below the normal records."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, Rows
from hettui.core.progress import Progress
from hettui.engine.evaluation.roc import Negatives
from hettui.engine.families import family_of
from hettui.engine.overlap.records import Records
from hettui.flows.labels import NORMAL

ALL_ATTACKS = "all attacks"

ScoreFunction = Callable[[Rows], Floats]
"""Given records, their scores. Low is anomalous."""


class ClassEvaluator:
    """The ROC-AUC of a score for each class of attack against normal."""

    def __init__(self, records: Records) -> None:
        tally = records.tally
        self.flows = records.flows
        self.names = self.flows.classes.names
        self.runner = self.flows.runner.here
        is_normal = tally.labels == NORMAL
        self.attacks = tally.only(~is_normal)
        self.repeated = tally.only(is_normal & (tally.rows > 1))
        self.has_normal = np.zeros(len(records), bool)
        self.has_normal[tally.records[is_normal]] = True

    def table(
        self, infrequent: Bools, scores: Mapping[str, ScoreFunction], progress: Progress
    ) -> pd.DataFrame:
        """A line for all attacks, each KDD family and each class, with each score's ROC-AUC.

        `NAME_auc` counts every row, and `NAME_auc_distinct` each record once.
        """
        sums: dict[str, Floats | Ints] = {
            "rows": self.flows.class_counts,
            "records": self._by_class(np.ones_like(infrequent)),
            "infrequent": self._by_class(infrequent),
        }
        wins = self.runner.run(self._wins, list(zip(scores.values())), "Evaluating", progress)
        for name, found in zip(scores, wins, strict=True):
            sums[f"{name}_auc"], sums[f"{name}_auc_distinct"] = found
        lines = _lines(self.names, sums["rows"] > 0)
        members = [labels for _, _, labels in lines]
        table = {name: np.array([one[own].sum() for own in members]) for name, one in sums.items()}
        for column in list(table)[2:]:
            table[column] = table[column] / table["rows" if column.endswith("_auc") else "records"]
        named = [(*line[:2], tuple(self.names[label] for label in line[2])) for line in lines]
        return pd.DataFrame(named, columns=["label", "level", "members"]).assign(**table)

    def _by_class(self, records: Bools) -> Ints:
        counts = np.bincount(
            self.attacks.labels[records[self.attacks.records]], None, len(self.names)
        )
        counts[NORMAL] = np.count_nonzero(records & self.has_normal)
        return counts

    def _wins(self, score: ScoreFunction) -> Floats:
        """By class, each attack's share of normal that scores higher, summed by row and by record.

        Normal is sorted once for all classes. Only its repeated records need weights.
        """
        normal = Negatives.of(self._normal_scores(score))
        classes = len(self.names)
        repeats = Negatives.of(score(self.repeated.records), self.repeated.rows - 1)
        if not normal.weight:
            return np.full((2, classes), np.nan)
        wins = np.zeros((2, classes))
        for block in self.runner.blocks(len(self.attacks.labels), 1):
            attacks = self.attacks.only(block)
            levels, places = np.unique(score(attacks.records), return_inverse=True)
            beaten = normal.beaten_by(levels)
            by_row = 1 - (beaten + repeats.beaten_by(levels)) / (normal.weight + repeats.weight)
            wins[0] += np.bincount(attacks.labels, by_row[places] * attacks.rows, classes)
            wins[1] += np.bincount(attacks.labels, (1 - beaten / normal.weight)[places], classes)
        wins[:, NORMAL] = np.nan
        return wins

    def _normal_scores(self, score: ScoreFunction) -> Floats:
        scores = np.empty(np.count_nonzero(self.has_normal))
        end = 0
        for block in self.runner.blocks(len(self.has_normal), 1):
            own = score(block)[self.has_normal[block]]
            scores[end : end + len(own)] = own
            end += len(own)
        return scores


def _lines(names: Sequence[str], present: Bools) -> list[tuple[str, str, list[int]]]:
    """Each line's name, level and classes, the widest first."""
    labels = np.flatnonzero(present).tolist()
    attacks = [label for label in labels if label != NORMAL]
    lines = [(ALL_ATTACKS, "all", attacks)] if len(attacks) > 1 else []
    families = {label: family_of(names[label]) for label in attacks}
    are_kdds = all(one.casefold() != names[label].casefold() for label, one in families.items())
    if are_kdds and len(attacks) > 1:  # a lone `Worm` may be any dataset's
        for family in sorted(set(families.values())):
            lines.append((family, "family", [a for a in attacks if families[a] == family]))
    return lines + [(names[label], "class", [label]) for label in labels]
