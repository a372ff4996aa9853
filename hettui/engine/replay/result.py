"""What one replay found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.order import OrderCheck
from hettui.engine.replay.settings import ReplaySettings
from hettui.engine.replay.sliding import WindowCounts, WindowLayout
from hettui.engine.replay.space import FeatureSpace
from hettui.engine.scope import Scope
from hettui.flows.table import Flows

CELLS = ("tp", "fp", "tn", "fn")
_MEASURES = (*CELLS, "accuracy", "flag_nothing_accuracy", "mcc", "precision", "recall")


@dataclass(frozen=True, eq=False, repr=False)
class ReplayResult:
    """The flags of sliding-window DBSCAN in every window, counted against the labels."""

    settings: ReplaySettings
    flows: Flows
    """The rows that were replayed, after any sampling."""
    order: OrderCheck
    space: FeatureSpace
    layout: WindowLayout
    counts: WindowCounts
    noise_on_arrival: Bools | None = None
    """Under `strict_normal`, the flows that were kept out of the normal window."""

    def __repr__(self) -> str:
        return f"<ReplayResult: {self.layout.count:,} windows, mean {self.mean}>"

    @property
    def scope(self) -> Scope:
        """Which rows were replayed."""
        return Scope.of(self.flows)

    @property
    def features(self) -> tuple[str, ...]:
        """The features that PCA kept."""
        return self.space.features

    @property
    def loadings(self) -> pd.DataFrame:
        """Every feature's loading on the first principal component."""
        return self.space.loadings

    @property
    def scored(self) -> bool:
        """Whether the labels tell attacks from normal flows, so that flags can be checked."""
        return self.flows.labelled and self.flows.classes.has_normal

    @cached_property
    def windows(self) -> pd.DataFrame:
        """A row per window. In collective mode the four cells judge its batch, so sum to 1."""
        table = {"window": np.arange(self.layout.count) + 1, "start": self.layout.starts + 1}
        table["flagged"] = self.counts.flagged
        if self.scored:
            table |= {"attacks": self.counts.attacks, **self._cells}
        return pd.DataFrame(table)

    @cached_property
    def mean(self) -> dict[str, float]:
        """The mean counts over all windows, and the measures of those means. NaN if unscored."""
        flagged = float(self.counts.flagged.mean())
        if not self.scored:
            return {**dict.fromkeys(_MEASURES, np.nan), "flagged": flagged}
        confusion = self.confusion(0, self.layout.count)
        return {**{name: getattr(confusion, name) for name in _MEASURES}, "flagged": flagged}

    @property
    def summary(self) -> dict[str, float]:
        """The whole replay as one row of a table."""
        shares = {"flagged_share": self.flagged_share, "caught_share": self.caught_share}
        return {
            **self.settings.density._asdict(),
            "windows": self.layout.count,
            **self.mean,
            **shares,
        }

    def confusion(self, first: int, stop: int) -> Confusion:
        """The mean counts of the windows from `first` up to `stop`."""
        return Confusion(*(float(self._cells[cell][first:stop].mean()) for cell in CELLS))

    @property
    def flagged_share(self) -> float:
        """The share of judged flows that were flagged, or reported with their batch."""
        return float(self.counts.flagged_by_class.sum() / self.counts.judged_by_class.sum())

    @property
    def caught_share(self) -> float:
        """The same among attack flows."""
        attacks = int(self.counts.attacks.sum()) if self.scored else 0
        return int(self.counts.flagged_attacks.sum()) / attacks if attacks else np.nan

    @cached_property
    def classes(self) -> pd.DataFrame:
        """The share flagged of each class: recall for an attack, false alarms for normal."""
        judged = np.flatnonzero(self.counts.judged_by_class * self.flows.labelled)
        share = self.counts.flagged_by_class[judged] / self.counts.judged_by_class[judged]
        names = [self.flows.classes.names[label] for label in judged]
        rows = self.flows.class_counts[judged]
        return pd.DataFrame({"class": names, "rows": rows, "flagged_share": share})

    @cached_property
    def _cells(self) -> dict[str, Ints]:
        counts = self.counts
        total = self.layout.size
        attacks = counts.attacks
        flagged = counts.flagged
        tp = counts.flagged_attacks
        if self.settings.mode == "collective":
            attacks = np.sign(attacks)
            flagged = np.sign(flagged)
            tp = np.sign(tp)
            total = 1
        tn = total - attacks - flagged + tp
        return {"tp": tp, "fp": flagged - tp, "tn": tn, "fn": attacks - tp}
