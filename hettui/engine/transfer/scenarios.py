"""Train on each network and test on each, as in the paper's Figures 8 and 9."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.evaluation.bootstrap import UNKNOWN, Estimate, as_columns
from hettui.engine.evaluation.scores import Figures
from hettui.engine.features.portable.derive import is_portable
from hettui.engine.scope import Scope
from hettui.engine.transfer.detectors import Trainer, TrainingSet
from hettui.engine.transfer.drift import drift
from hettui.engine.transfer.measuring import UNMEASURED, measure, pooled, trivial
from hettui.engine.transfer.networks import (
    AttackClasses,
    SplitNetwork,
    prepare_networks,
    sampling_notes,
)
from hettui.engine.transfer.remedies import RETRAINING, Adaptation, ranked
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows

_ByPair = dict[tuple[str, str], Figures]
_Remedies = dict[tuple[str, str, int], Figures]


@dataclass(frozen=True, eq=False)
class NetworkTransfer:
    """How well a detector from each network does on each other."""

    cells: pd.DataFrame
    """A row per pair of networks: `train`, `test`, `mse`, `auc`, alarm rates and intervals."""
    networks: pd.DataFrame
    """A row per network: its rows, and its MSE under own, external and no training."""
    drift: pd.DataFrame
    """How far each feature moved, from the first network to each other."""
    remedies: pd.DataFrame
    """What helps a detector from the first network on each other."""
    detectors: tuple[str, ...]
    """The classes with a detector each. Empty where one detector tells any attack from normal."""
    features: tuple[str, ...]
    portable: bool
    cautions: tuple[str, ...]
    settings: TransferSettings
    scopes: dict[str, Scope]


def across_networks(
    datasets: dict[str, Flows], settings: TransferSettings, progress: Progress = silent
) -> NetworkTransfer:
    """Guillén et al.'s (2015) scenarios, with drift and remedies from the first network."""
    for name, flows in datasets.items():
        flows.require_labels("transfer")
        if not len(flows):
            raise InputError("no row is left", "Widen the filter", name)
    networks, features = prepare_networks(datasets, settings, progress)
    sources = [network for network in networks if network.train.is_mixed]
    if not sources:
        cause = "training needs both normal and attack rows, and no network has both"
        raise InputError(cause, "Check --label, --normal and --where")
    classes, cautions = _detector_classes(networks, settings)
    home, *others = sorted(networks, key=lambda network: network is not sources[0])
    plan = _Scenarios(
        [network.name for network in sources],
        [frozenset([name]) for name in classes] or [None],
        {one.name: sorted({min(n, len(one.train)) for n in settings.local}) for one in others},
    )
    trainer = Trainer(features, settings, progress)
    seeds = [plan.run(networks, trainer)]
    for later in settings.each_repeat()[1:]:
        redrawn, encoded = prepare_networks(datasets, later, progress)
        seeds.append(plan.run(redrawn, replace(trainer, features=encoded, settings=later)))
    cells, baselines, helped = (pooled(each, settings.holdout) for each in zip(*seeds, strict=True))
    cautions += [_one_sided(network) for network in networks if network not in sources]
    cautions += dict.fromkeys(note for network in networks for note in network.flows.notes)
    cautions += _unshared(networks, len(features))
    return NetworkTransfer(
        pd.DataFrame({"train": a, "test": b, **as_columns(one)} for (a, b), one in cells.items()),
        pd.DataFrame(_summary(network, cells, baselines[network.name]) for network in networks),
        pd.concat([drift(home, other, features) for other in others], ignore_index=True),
        _remedies(home.name, helped, cells),
        classes,
        tuple(feature.name for feature in features),
        is_portable(home.flows),
        (*cautions, *sampling_notes(networks), *trainer.notes),
        settings,
        {network.name: Scope.of(network.flows) for network in networks},
    )


@dataclass(frozen=True)
class _Scenarios:
    """What the first seed settles, so that every seed gives the same tables."""

    sources: list[str]
    tasks: list[AttackClasses]
    amounts: dict[str, list[int]]
    """For each network but the first source, the local flows to retrain with."""

    def run(
        self, networks: Sequence[SplitNetwork], trainer: Trainer
    ) -> tuple[_ByPair, dict[str, Figures], _Remedies]:
        named = {network.name: network for network in networks}
        home = named[self.sources[0]]
        parts = [(named[name].train, f"Training on {name}") for name in self.sources]
        if not trainer.settings.no_remedies:
            parts.append((ranked(home.train, home.train, trainer.features), "Training on ranks"))
        fitted = trainer.fit_each([partial(TrainingSet.of, *one) for one in parts], self.tasks)
        trained = dict(zip(self.sources, fitted, strict=False))
        cells = {
            (a, b): measure(trained[a], named[b].test) if a in trained else UNMEASURED
            for a, b in product(named, repeat=2)
        }
        helped = {}
        if not trainer.settings.no_remedies:
            for other, amounts in self.amounts.items():
                helped[other, RETRAINING, 0] = cells[home.name, other]
                adaptation = Adaptation(home, named[other], fitted[0], fitted[-1], trainer)
                for remedy, labels, figures in adaptation.remedies(amounts):
                    helped[other, remedy, labels] = figures
        return cells, {name: trivial(self.tasks, one.test) for name, one in named.items()}, helped


def _detector_classes(
    networks: Sequence[SplitNetwork], settings: TransferSettings
) -> tuple[tuple[str, ...], list[str]]:
    """The classes that get a detector each, and what to say about the choice."""
    each = [network.attacks(settings.min_rows) for network in networks]
    shared = set.intersection(*each)
    unshared = set.union(*each) - shared
    if settings.detectors == "any-attack" or (settings.detectors == "auto" and unshared):
        return (), []
    if not shared:
        fallback = "The networks share no class, so one detector tells any attack from normal."
        return (), [fallback] if settings.detectors == "per-class" else []
    present = {
        network.flows.classes.names[label]
        for network in networks
        for label in network.flows.class_counts[1:].nonzero()[0] + 1
    }
    left = ", ".join(sorted(present - shared))
    untested = f"Left out, as not every network has {settings.min_rows} rows of them: {left}."
    return tuple(sorted(shared)), [untested] if left else []


def _summary(network: SplitNetwork, cells: _ByPair, baseline: Figures) -> dict[str, object]:
    name = network.name
    own = cells[name, name]["mse"]
    others = [one["mse"] for (a, b), one in cells.items() if b == name and a != name]
    known = [error for error in others if not math.isnan(error.value)]
    external = Estimate.mean(known) if known else UNKNOWN
    errors = {"own_mse": own, "external_mse": external, "baseline_mse": baseline["mse"]}
    return {
        "network": name,
        "train_rows": len(network.train),
        "test_rows": len(network.test),
        "attack_share": network.test.is_attack.mean(),
        "own_mse": own.value,
        "external_mse": external.value,
        "ratio": external.value / own.value if own.value > 0 else math.nan,
        **as_columns(errors),
    }


def _remedies(home: str, helped: _Remedies, cells: _ByPair) -> pd.DataFrame:
    """The gap that a remedy closes runs from external to own MSE."""
    lines = []
    for (network, remedy, labels), figures in helped.items():
        external = cells[home, network]["mse"].value
        gap = external - cells[network, network]["mse"].value
        closed = (external - figures["mse"].value) / gap if gap > 0 else math.nan
        names = {"train": home, "test": network, "remedy": remedy, "local_labels": labels}
        lines.append(names | {"gap_closed": closed} | as_columns(figures))
    first = ["train", "test", "remedy", "local_labels", "mse", "auc", "gap_closed"]
    return pd.DataFrame(lines, columns=list(dict.fromkeys([*first, *as_columns(UNMEASURED)])))


def _unshared(networks: Sequence[SplitNetwork], used: int) -> list[str]:
    most = max(len(network.flows.behaviour) for network in networks)
    return [f"Only the {used} features that every network has are used."] if used < most else []


def _one_sided(network: SplitNetwork) -> str:
    kind = "normal" if network.train.is_attack.any() else "attack"
    return f"{network.name} has no {kind} rows to train on, so it is only tested."
