"""The part of the grid that the user is looking at."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from hettui.engine.evaluation.bootstrap import Estimate
from hettui.engine.evaluation.scores import Figures
from hettui.engine.grid.result import Attack, EvaluateResult, difference

MEASURES = ("auc", "recall", "conversation_auc", "conversation_recall")


@dataclass(frozen=True)
class Group:
    """Attacks that share a figure: all of them, those of a type, or one."""

    name: str
    attacks: Mapping[str, list[Attack]]
    """By dataset."""
    by_flow: bool = False
    """Whether each flow counts once, and not each attack."""


@dataclass(frozen=True, eq=False)
class Selection:
    """A detector, its rival, datasets and a measure. A wish that the grid lacks is passed over."""

    result: EvaluateResult
    wishes: Mapping[str, str] = field(default_factory=dict)

    def choose(self, **wishes: str) -> "Selection":
        """With another `detector`, `rival`, `dataset` or `measure`."""
        return replace(self, wishes={**self.wishes, **wishes})

    @property
    def detector(self) -> str:
        """By default, the first."""
        return self._among("detector", list(self.result.detectors))

    @cached_property
    def rival(self) -> str:
        """The detector to compare with. By default, the best other one by ROC-AUC."""

        def area(detector: str) -> float:
            figures = self.figures(self.everything, detector)
            return figures["auc"].value if figures else -1

        others = [name for name in self.result.detectors if name != self.detector]
        return self._among("rival", sorted(others, key=area, reverse=True))

    @property
    def datasets(self) -> list[str]:
        """One of them or, by default, all."""
        wanted = self.wishes.get("dataset", "")
        return [wanted] if wanted in self.result.datasets else list(self.result.datasets)

    @property
    def measures(self) -> list[str]:
        """Counting by conversation needs addresses."""
        has_hosts = all(self.result.datasets[name].has_hosts for name in self.datasets)
        return list(MEASURES if has_hosts else MEASURES[:2])

    @property
    def measure(self) -> str:
        """By default, ROC-AUC."""
        return self._among("measure", self.measures)

    @property
    def by_conversation(self) -> bool:
        """Whether the measure counts conversations, and not flows."""
        return self.measure in MEASURES[2:]

    @cached_property
    def everything(self) -> Group:
        """Every attack flow."""
        attacks = {name: list(self.result.datasets[name].attacks) for name in self.datasets}
        return Group("all", attacks, by_flow=True)

    @cached_property
    def types(self) -> list[Group]:
        """The types that occur."""
        each = {name: self.result.datasets[name].types for name in self.datasets}
        groups = [
            Group(kind, {name: types[kind] for name, types in each.items() if kind in types})
            for kind in self.result.attacks_by_type
        ]
        return [group for group in groups if group.attacks]

    @cached_property
    def attacks(self) -> list[Group]:
        """Each attack alone."""
        return [
            Group(attack.name, {dataset: [attack]})
            for dataset, attacks in self.everything.attacks.items()
            for attack in attacks
        ]

    def figures(self, group: Group, detector: str | None = None) -> Figures:
        """A detector's figures on a group. Empty if a cell has failed or has not finished."""
        detector = detector or self.detector
        if group.by_flow:
            each = [self.result.overall(dataset, detector) for dataset in group.attacks]
        else:
            each = [
                self.result.by_attack(dataset, detector, attack)
                for dataset, attacks in group.attacks.items()
                for attack in attacks
            ]
        if len(each) == 1:
            return each[0]
        shared = [name for name in MEASURES if all(name in one for one in each)]
        return {name: Estimate.mean([one[name] for one in each]) for name in shared}

    def area_and_recall(self, group: Group) -> Figures:
        """The detector's `auc` and `recall`, counted as the measure counts."""
        figures = self.figures(group)
        counted = MEASURES[2:] if self.by_conversation else MEASURES[:2]
        return {name: figures[one] for name, one in zip(MEASURES, counted, strict=False) if figures}

    def lead(self, group: Group) -> Estimate | None:
        """The detector's measure less its rival's, on the same resamples."""
        return difference(self.figures(group), self.figures(group, self.rival)).get(self.measure)

    def error(self, detector: str) -> str | None:
        """Why the detector failed, if it did on one of the datasets."""
        cells = (self.result.cells.get((dataset, detector)) for dataset in self.datasets)
        return next((cell.error for cell in cells if cell and cell.error), None)

    def _among(self, wish: str, choices: list[str]) -> str:
        return self.wishes[wish] if self.wishes.get(wish) in choices else choices[0]
