"""Datasets put on equal features, each as a sample that is split to train and to test."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.duplicates import group_rows
from hettui.engine.evaluation.bootstrap import Bootstrap
from hettui.engine.features.encoder import Feature, FeatureEncoder
from hettui.engine.features.portable.derive import portable
from hettui.engine.models.fitting import check_learnable
from hettui.engine.models.registry import MODELS
from hettui.engine.models.sampling import sample
from hettui.engine.models.settings import ModelName
from hettui.engine.models.splits import at_random, inseparable
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import ALL, Flows

CLASSES = ("normal", "attack")
AttackClasses = frozenset[str] | None
"""The classes that one detector is for. None is any attack."""


@dataclass(frozen=True, eq=False)
class Subset:
    """Some rows of a network."""

    rows: Ints
    """Their positions in its flows."""
    x: Floats
    labels: Ints
    classes: tuple[str, ...]
    groups: Ints
    """A number for each row, which its near-duplicates share."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_attack(self) -> Bools:
        """Which rows are attacks."""
        return np.not_equal(self.labels, NORMAL)

    @property
    def is_mixed(self) -> bool:
        """Whether there are both normal and attack rows."""
        return bool(0 < self.is_attack.sum() < len(self))

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """The resamples that every figure on these rows shares."""
        return Bootstrap.of(self.labels, groups=self.groups)

    def take(self, places: Ints | Bools) -> "Subset":
        """The rows at these places."""
        labels = self.labels[places]
        return Subset(self.rows[places], self.x[places], labels, self.classes, self.groups[places])

    def among(self, attacks: AttackClasses) -> Bools:
        """Which rows are normal or one of `attacks`."""
        wanted = np.array([attacks is None or name in attacks for name in self.classes])
        wanted[NORMAL] = True
        return wanted.take(self.labels)

    def only(self, attacks: AttackClasses) -> "Subset":
        """The rows that are normal or one of `attacks`."""
        return self.take(self.among(attacks))


@dataclass(frozen=True, eq=False)
class SplitNetwork:
    """One dataset or period, with its training and test rows."""

    name: str
    flows: Flows
    given: Flows
    """The same rows with the features that they came with."""
    train: Subset
    test: Subset

    def attacks(self, least: int) -> set[str]:
        """The classes with at least so many rows, some of them in each part."""
        enough = np.flatnonzero(self.flows.class_counts >= least).tolist()
        in_both = set(enough) & set(self.train.labels.tolist()) & set(self.test.labels.tolist())
        return {self.flows.classes.names[label] for label in in_both - {NORMAL}}


def period_rows(flows: Flows, count: int) -> dict[str, Ints]:
    """Equal numbers of rows, in order of time where there is one."""
    if len(flows) < count:
        raise InputError(f"{len(flows):,} rows cannot make {count} periods", "Ask for fewer")
    order = np.arange(len(flows))
    if time := flows.with_role(Role.TIME):
        order = np.argsort(flows.read(ALL, [time.name])[0], kind="stable")
    parts = np.array_split(order, count)
    return {f"period {number}": np.sort(rows) for number, rows in enumerate(parts, 1)}


def on_equal_features(
    datasets: Sequence[Flows], model: ModelName, progress: Progress
) -> tuple[list[Flows], list[str]]:
    """The datasets and their common columns: their own if those agree, or else portable ones."""
    MODELS[model].require_installed()
    datasets = [MODELS[model].table(flows, progress) for flows in datasets]
    columns = _common(datasets)
    if 2 * len(columns) <= max(len(flows.behaviour) for flows in datasets):
        columns = []
        with suppress(InputError):  # a table that is no flow log has no portable features
            datasets = [portable(flows, progress) for flows in datasets]
            columns = _common(datasets)
    if not columns and all(flows.behaviour for flows in datasets):
        cause = "these networks have no feature in common, not even a portable one"
        raise InputError(cause, "Give logs with endpoints and times, or datasets of one format")
    check_learnable(CLASSES, columns)
    return datasets, columns


def _common(datasets: Sequence[Flows]) -> list[str]:
    others = [{name.strip().casefold() for name in flows.behaviour} for flows in datasets[1:]]
    return [n for n in datasets[0].behaviour if all(n.strip().casefold() in o for o in others)]


def prepare_networks(
    datasets: dict[str, Flows], settings: TransferSettings, progress: Progress
) -> tuple[list[SplitNetwork], tuple[Feature, ...]]:
    """Put the datasets on equal features, then sample, split and encode each."""
    names = list(datasets)
    given = list(datasets.values())
    equal, columns = on_equal_features(given, settings.model, progress)
    if settings.periods:
        periods = period_rows(equal[0], settings.periods)
        names = list(periods)
        given = [given[0].select(rows, name) for name, rows in periods.items()]
        equal = [equal[0].select(rows, name) for name, rows in periods.items()]
    splits = [_split(flows, columns, settings, progress) for flows in equal]
    trained = [(flows, rows) for flows, ((rows, _), _) in zip(equal, splits, strict=True)]
    encoder = FeatureEncoder.fit_together(trained, columns)
    networks = []
    for name, flows, original, parts in zip(names, equal, given, splits, strict=True):
        read = encoder.reader(flows)
        classes = flows.classes.names
        train, test = (
            Subset(rows, read(rows), flows.labels(rows), classes, groups) for rows, groups in parts
        )
        if not len(test):
            cause = "there are too few distinct rows to hold any out"
            raise InputError(cause, "Give more rows, or widen the filter", name)
        networks.append(SplitNetwork(name, flows, original, train, test))
    return networks, encoder.features


def _split(
    flows: Flows, columns: Sequence[str], settings: TransferSettings, progress: Progress
) -> list[tuple[Ints, Ints]]:
    """The rows to train on and those to test on, each with its group of near-duplicates."""
    labels = flows.labels()
    rows = sample(labels, settings.max_rows, settings.seed)
    names = [flows.column(name).name for name in columns]
    sampled = flows.select(rows, "sampled")
    groups = inseparable(sampled, group_rows(sampled, names, progress), names, progress)
    held = at_random(groups, labels[rows], settings.holdout, settings.seed)
    return [(rows[side], groups.of_row[side]) for side in (~held, held)]


def sampling_notes(networks: Sequence[SplitNetwork]) -> list[str]:
    """A line for each network that was too large to use whole."""
    return [
        f"{network.name}: used {used:,} of {len(network.flows):,} rows, sampled by class."
        " Raise --max-rows to use more."
        for network in networks
        if (used := len(network.train) + len(network.test)) < len(network.flows)
    ]
