"""Train on one attack class and test on each other."""

from dataclasses import dataclass, replace

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.evaluation.bootstrap import as_columns
from hettui.engine.evaluation.scores import Figures
from hettui.engine.mapping.analysis import map_attacks
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.order import OrderCheck
from hettui.engine.scope import Scope
from hettui.engine.transfer.detectors import Trainer, TrainingSet
from hettui.engine.transfer.measuring import figures_of, pooled
from hettui.engine.transfer.networks import SplitNetwork, prepare_networks, sampling_notes
from hettui.engine.transfer.permutation import TypeTest, compare_types
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows

MOST_ATTACKS = 100


@dataclass(frozen=True, eq=False)
class AttackTransfer:
    """How well a detector of each attack finds each other attack."""

    cells: pd.DataFrame
    """A row per pair of attacks: `train`, `test`, `mse`, `auc`, `same_type`, and intervals."""
    attacks: pd.DataFrame
    """A row per attack: its rows and its anomaly type."""
    test: TypeTest | None
    """None where the attacks all have one type, or all differ."""
    features: tuple[str, ...]
    cautions: tuple[str, ...]
    settings: TransferSettings
    scope: Scope
    order: OrderCheck


def across_attacks(
    flows: Flows, settings: TransferSettings, progress: Progress = silent
) -> AttackTransfer:
    """The cross-attack check that Riddell, Ahmed and Haskell-Dowland (2022) propose."""
    flows.require_labels("transfer", normal=True)
    (network,), features = prepare_networks({flows.origin.files[0]: flows}, settings, progress)
    least = min(MapSettings().min_rows, settings.min_rows)
    mapping = map_attacks(flows, MapSettings(min_rows=least), progress)
    mapped = mapping.attacks
    usable = mapped["attack"].isin(network.attacks(settings.min_rows))
    attacks = mapped.loc[usable, ["attack", "rows", "type", "by_default", "kept", "fragile"]]
    _check(network, len(attacks), settings)
    types = dict(zip(attacks["attack"], attacks["type"], strict=True))
    trainer = Trainer(features, settings, progress)
    seeds = [_each_pair(network, list(types), trainer)]
    for later in settings.each_repeat()[1:]:
        (redrawn,), encoded = prepare_networks({network.name: flows}, later, progress)
        again = replace(trainer, features=encoded, settings=later)
        seeds.append(_each_pair(redrawn, list(types), again))
    cells = pd.DataFrame(
        {"train": a, "test": b, "mse": one["mse"].value, "auc": one["auc"].value}
        | {"same_type": types[a] == types[b], **as_columns(one)}
        for (a, b), one in pooled(seeds, settings.holdout).items()
    )
    auc = cells["auc"].to_numpy().reshape(len(types), -1)
    return AttackTransfer(
        cells,
        attacks.reset_index(drop=True),
        compare_types(auc, list(types.values()), settings.permutations, settings.seed, progress),
        tuple(feature.name for feature in features),
        (*_cautions(flows, attacks), *sampling_notes([network]), *trainer.notes),
        settings,
        Scope.of(network.flows),
        mapping.measures.order,
    )


def _each_pair(
    network: SplitNetwork, attacks: list[str], trainer: Trainer
) -> dict[tuple[str, str], Figures]:
    training_sets = (
        TrainingSet.of(network.train, f"Training on {n}", frozenset([n])) for n in attacks
    )
    cells = {}
    for trained_on, detector in zip(attacks, trainer.fit(training_sets), strict=True):
        probabilities = detector(network.test.x)
        for name in attacks:
            cells[trained_on, name] = figures_of(network.test, frozenset([name]), probabilities)
    return cells


def _check(network: SplitNetwork, attacks: int, settings: TransferSettings) -> None:
    if not 2 <= attacks <= MOST_ATTACKS:
        cause = (
            f"transfer across attacks takes 2 to {MOST_ATTACKS} classes of at least"
            f" {settings.min_rows} rows that are not all alike, and there are {attacks}"
        )
        raise InputError(cause, "Check --label, --where and --min-rows", network.name)
    if network.train.is_attack.all() or network.test.is_attack.all():
        cause = "there are too few distinct normal rows to train on some and test on others"
        raise InputError(cause, "Give more normal rows", network.name)


def _cautions(flows: Flows, attacks: pd.DataFrame) -> list[str]:
    cautions = []
    kept = set(attacks["attack"])
    counts = zip(flows.classes.names[1:], flows.class_counts[1:], strict=True)
    if skipped := [name for name, rows in counts if rows and name not in kept]:
        cautions.append(f"Skipped, with too few rows or distinct rows: {', '.join(skipped)}.")
    if fragile := attacks.loc[attacks["fragile"], "attack"].tolist():
        cautions.append(f"Fragile types: {', '.join(fragile)}. `hettui map` says why.")
    return cautions
