"""Train on each network and test on each, as in the paper's Figures 8 and 9."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.features.portable.derive import is_portable
from hettui.engine.scope import Scope
from hettui.engine.transfer.detectors import AttackDetectors, DetectorScore, Trainer, measure
from hettui.engine.transfer.drift import drift
from hettui.engine.transfer.networks import (
    Attacks,
    Network,
    prepare_networks,
    sampling_notes,
)
from hettui.engine.transfer.remedies import REMEDY_COLUMNS, Adaptation
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows


@dataclass(frozen=True, eq=False)
class NetworkTransfer:
    """How well a detector from each network does on each other."""

    cells: pd.DataFrame
    """A row per pair of networks: `train`, `test`, `mse` and `auc`."""
    networks: pd.DataFrame
    """A row per network: its rows, and its MSE under its own and under external training."""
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
    tasks: list[Attacks] = [frozenset([name]) for name in classes] or [None]
    trainer = Trainer(features, settings, progress)
    trained = {
        one: trainer.fit_each(one.train, tasks, f"Training on {one.name}") for one in sources
    }
    scores = {(a, b): _score(trained.get(a), b) for a in networks for b in networks}
    cells = pd.DataFrame(
        [(train.name, test.name, *score) for (train, test), score in scores.items()],
        columns=["train", "test", "mse", "auc"],
    )
    home, *others = sorted(networks, key=lambda network: network is not sources[0])
    helped = []
    if not settings.no_remedies:
        for other in others:
            adaptation = Adaptation(home, other, trained[home], trainer)
            helped += adaptation.remedies(scores[home, other], scores[other, other])
    cautions += [_one_sided(network) for network in networks if network not in sources]
    cautions += dict.fromkeys(note for network in networks for note in network.flows.notes)
    cautions += _unshared(networks, len(features))
    return NetworkTransfer(
        cells,
        _summary(networks, cells),
        pd.concat([drift(home, other, features) for other in others], ignore_index=True),
        pd.DataFrame(helped, columns=REMEDY_COLUMNS),
        classes,
        tuple(feature.name for feature in features),
        is_portable(home.flows),
        (*cautions, *sampling_notes(networks), *trainer.notes),
        settings,
        {network.name: Scope.of(network.flows) for network in networks},
    )


def _detector_classes(
    networks: Sequence[Network], settings: TransferSettings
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


def _score(detectors: AttackDetectors | None, network: Network) -> DetectorScore:
    return measure(detectors, network.test) if detectors else DetectorScore()


def _summary(networks: Sequence[Network], cells: pd.DataFrame) -> pd.DataFrame:
    is_own = cells["train"] == cells["test"]
    own = cells[is_own].groupby("test")["mse"].mean()
    external = cells[~is_own].groupby("test")["mse"].mean()
    table = pd.DataFrame(
        {
            "network": network.name,
            "train_rows": len(network.train),
            "test_rows": len(network.test),
            "attack_share": network.test.is_attack.mean(),
            "own_mse": own[network.name],
            "external_mse": external[network.name],
        }
        for network in networks
    )
    return table.assign(ratio=table["external_mse"] / table["own_mse"].where(table["own_mse"] > 0))


def _unshared(networks: Sequence[Network], used: int) -> list[str]:
    most = max(len(network.flows.behaviour) for network in networks)
    return [f"Only the {used} features that every network has are used."] if used < most else []


def _one_sided(network: Network) -> str:
    kind = "normal" if network.train.is_attack.any() else "attack"
    return f"{network.name} has no {kind} rows to train on, so it is only tested."
