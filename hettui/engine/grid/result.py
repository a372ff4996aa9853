"""The grid's cells as tables: overall, by attack, by type, in pairs and across datasets."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.errors import SettingError
from hettui.core.wording import first_few
from hettui.engine.evaluation.bootstrap import UNKNOWN, Estimate
from hettui.engine.evaluation.ranks import MeanRanks
from hettui.engine.evaluation.scores import Figures
from hettui.engine.grid.cell import Cell
from hettui.engine.grid.settings import FLOORS, EvaluateSettings
from hettui.engine.grid.type_effect import TypeEffect
from hettui.engine.mapping.types import AnomalyType
from hettui.engine.order import OrderCheck
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

BY_ATTACK = ("auc", "recall", "conversation_auc", "conversation_recall")
OVERALL = ("auc", "ap", "recall", "mcc", "own_recall", "own_false_alarms", *BY_ATTACK[2:])


@dataclass(frozen=True)
class Attack:
    """One judged class of a dataset."""

    label: int
    name: str
    rows: int
    conversations: int | None
    type: str | None = None
    """None if it has too few rows to be mapped."""
    kept: float | None = None
    """The share of resamples that keep the type."""
    fragile: bool = False
    passes_by_chance: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class JudgedDataset:
    """One row of the grid."""

    whole: Flows
    scored: Flows
    """Every row but the baseline's."""
    normal_rows: int
    attacks: tuple[Attack, ...]
    order: OrderCheck

    @property
    def attack_share(self) -> float:
        """The share of attacks among the judged rows: the average precision of random scores."""
        return 1 - self.normal_rows / self.judged_rows

    @property
    def judged_rows(self) -> int:
        """The scored rows whose class is known."""
        return self.normal_rows + sum(attack.rows for attack in self.attacks)

    @property
    def baseline_rows(self) -> int:
        """The normal rows that were set aside to fit on."""
        return len(self.whole) - len(self.scored)

    @property
    def has_hosts(self) -> bool:
        """Whether its flows were also counted by conversation."""
        return self.attacks[0].conversations is not None

    @property
    def types(self) -> dict[str, list[Attack]]:
        """The attacks of each type that occurs."""
        each = {kind.value: [a for a in self.attacks if a.type == kind] for kind in AnomalyType}
        return {kind: attacks for kind, attacks in each.items() if attacks}


@dataclass(frozen=True, eq=False, repr=False)
class EvaluateResult:
    """Every figure `NAME` in a table has its 95% interval in `NAME_low` and `NAME_high`."""

    settings: EvaluateSettings
    datasets: Mapping[str, JudgedDataset]
    detectors: tuple[str, ...]
    outside: tuple[str, ...]
    """The detectors that are not built in."""
    cells: Mapping[tuple[str, str], Cell]
    """By dataset and detector. While the grid runs, those that have finished."""
    skipped: Mapping[str, str]
    """The datasets that had nothing to judge, each with the cause."""

    def __repr__(self) -> str:
        return f"<EvaluateResult: {len(self.datasets)} datasets by {len(self.detectors)} detectors>"

    @property
    def is_complete(self) -> bool:
        """Whether every cell has finished, or failed."""
        return len(self.cells) == len(self.datasets) * len(self.detectors)

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each cell. One that failed has an `error`, and no figures."""
        return pd.DataFrame(
            {
                **names,
                **_columns(self.overall(**names), OVERALL),
                "attack_share": self.datasets[names["dataset"]].attack_share,
                "floor": names["detector"] in FLOORS,
                "seeds": cell.seeds,
                "seconds": cell.seconds,
                "notes": list(cell.notes),
                "error": cell.error,
            }
            for names, cell in self._finished()
        )

    @cached_property
    def attacks(self) -> pd.DataFrame:
        """A row for each attack of each cell, judged against the normal rows."""
        keys = ["dataset", "detector", "attack", "type", "kept", "fragile", "passes_by_chance"]
        keys += ["rows", "conversations"]
        rows = [
            {
                **names,
                **vars(attack),
                "attack": attack.name,
                **_columns(self.by_attack(**names, attack=attack), BY_ATTACK),
            }
            for names, cell in self._finished()
            for attack in self.datasets[names["dataset"]].attacks
            if cell.flows
        ]
        table = pd.DataFrame(rows, columns=[*keys, *_columns({}, BY_ATTACK)])
        return table.astype({"conversations": "Int64"})

    @cached_property
    def types(self) -> pd.DataFrame:
        """A row for each type of each cell: the mean over its attacks, each counted once."""
        rows = [
            {
                **names,
                "type": kind,
                "attacks": len(attacks),
                **_columns(self.by_type(names["detector"], kind, names["dataset"]), BY_ATTACK),
            }
            for names, cell in self._finished()
            for kind, attacks in self.datasets[names["dataset"]].types.items()
            if cell.flows
        ]
        keys = ["dataset", "detector", "type", "attacks"]
        return pd.DataFrame(rows, columns=[*keys, *_columns({}, BY_ATTACK)])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each pair of detectors on each dataset, `detector` less `against`."""
        measures = ("auc", "ap", "recall")
        rows = [
            {"dataset": dataset, "detector": one, "against": other, **_columns(gaps, measures)}
            for dataset in self.datasets
            for one, other in combinations(self.detectors, 2)
            if (gaps := difference(self.overall(dataset, one), self.overall(dataset, other)))
        ]
        keys = ["dataset", "detector", "against"]
        return pd.DataFrame(rows, columns=[*keys, *_columns({}, measures)])

    @cached_property
    def ranks(self) -> MeanRanks | None:
        """The detectors ranked by ROC-AUC, if there are several datasets."""
        if not self.is_complete:
            return None
        return MeanRanks.of(self.results.pivot(index="dataset", columns="detector", values="auc"))

    @cached_property
    def type_effect(self) -> TypeEffect | None:
        """Whether choosing a detector by type pays, if there are several datasets."""
        if not self.is_complete:
            return None
        judged = self.attacks[~self.attacks["detector"].isin(FLOORS)].dropna(subset="type")
        areas = judged.pivot(index=["dataset", "type", "attack"], columns="detector", values="auc")
        return TypeEffect.of(areas, self.settings.seed)

    @cached_property
    def attacks_by_type(self) -> dict[str, int]:
        """How many attacks each type that occurs has, in all the datasets."""
        counts = Counter(one.type for judged in self.datasets.values() for one in judged.attacks)
        return {kind.value: counts[kind] for kind in AnomalyType if counts[kind]}

    def overall(self, dataset: str, detector: str) -> Figures:
        """A cell's figures for all attacks together. Empty if it failed or has not finished."""
        cell = self.cells.get((dataset, detector))
        if not (cell and cell.flows):
            return {}
        return _joined(cell.flows.overall, cell.conversations.overall if cell.conversations else {})

    def by_attack(self, dataset: str, detector: str, attack: Attack) -> Figures:
        """A cell's figures for one attack."""
        cell = self.cells.get((dataset, detector))
        if not (cell and cell.flows):
            return {}
        conversations = cell.conversations.attacks[attack.label] if cell.conversations else {}
        return _joined(cell.flows.attacks[attack.label], conversations)

    def by_type(self, detector: str, kind: str, dataset: str | None = None) -> Figures:
        """The mean over a type's attacks, in one dataset or in all. Empty if a cell is lacking."""
        each = [
            self.by_attack(name, detector, attack)
            for name in ([dataset] if dataset else self.datasets)
            for attack in self.datasets[name].types.get(kind, [])
        ]
        shared = [name for name in BY_ATTACK if each and all(name in one for one in each)]
        return {name: Estimate.mean([one[name] for one in each]) for name in shared}

    def missed(self, detector: str, dataset: str | None = None, attack: str | None = None) -> Flows:
        """The attack flows that score no higher than the threshold for the false-alarm rate."""
        judged, _ = self._cell(detector, dataset)
        names = [one.name for one in judged.attacks]
        wanted = [_one_of(names, attack, "attack")] if attack else names
        labels = [one.label for one in judged.attacks if one.name in wanted]
        rows = self.mistakes(detector, dataset, labels)
        return judged.whole.select(rows, f"missed by {detector}")

    def false_alarms(self, detector: str, dataset: str | None = None) -> Flows:
        """The normal flows that score above that threshold."""
        judged, _ = self._cell(detector, dataset)
        rows = self.mistakes(detector, dataset, [NORMAL])
        return judged.whole.select(rows, f"false alarms of {detector}")

    def mistakes(self, detector: str, dataset: str | None, labels: list[int]) -> Ints:
        """The positions, in the whole dataset, of these classes' rows that it gets wrong."""
        judged, cell = self._cell(detector, dataset)
        truth = judged.scored.labels()
        is_wrong = cell.flagged(len(truth)) == (truth == NORMAL)
        rows = np.flatnonzero(is_wrong & np.isin(truth, labels))
        if not judged.baseline_rows:
            return rows
        return np.flatnonzero(np.isin(judged.whole.input_rows(), judged.scored.input_rows(rows)))

    def _cell(self, detector: str, dataset: str | None) -> tuple[JudgedDataset, Cell]:
        dataset = _one_of(list(self.datasets), dataset, "dataset")
        judged = [name for name in self.detectors if self.overall(dataset, name)]
        return self.datasets[dataset], self.cells[dataset, _one_of(judged, detector, "detector")]

    def _finished(self) -> Iterator[tuple[dict[str, Any], Cell]]:
        for dataset in self.datasets:
            for detector in self.detectors:
                if cell := self.cells.get((dataset, detector)):
                    yield {"dataset": dataset, "detector": detector}, cell


def difference(one: Figures, other: Figures) -> Figures:
    """`one` less `other`, resample by resample, for the figures that both have."""
    return {name: one[name] - other[name] for name in one if name in other}


def _joined(by_flow: Figures, by_conversation: Figures) -> Figures:
    return by_flow | {f"conversation_{name}": one for name, one in by_conversation.items()}


def _columns(figures: Figures, names: tuple[str, ...]) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name in names:
        columns |= figures.get(name, UNKNOWN).columns(name)
    return columns


def _one_of(names: list[str], wanted: str | None, noun: str) -> str:
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted not in names:
        raise SettingError(f"{noun} must be one of {first_few(names)}, not {wanted!r}.")
    return wanted
