"""What a dataset holds, and the reasons not to trust a result on it."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.progress import Progress, silent
from hettui.engine.audit.diversity import diversity
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.audit.shortcuts import find_shortcuts
from hettui.engine.audit.splits import Minority, survey_column
from hettui.engine.audit.suspects import Suspects, find_suspects
from hettui.engine.order import OrderCheck, check_order
from hettui.engine.scope import Scope
from hettui.flows.columns import Role, unit_name
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

BINS = 200
_CELLS_IN_MEMORY = 50_000_000


@dataclass(frozen=True, eq=False)
class AuditResult:
    """What `info` reports."""

    settings: AuditSettings
    scope: Scope
    files: tuple[str, ...]
    features: tuple[str, ...]
    columns: pd.DataFrame
    """`column`, `kind`, `role` (or ""), `feature`, `constant`, `unit` and `why`, by column."""
    classes: pd.DataFrame
    """`label`, `rows`, `share`, `distinct` and `different` of each class that has rows. The last
    counts near-duplicates as one. Empty without labels."""
    spread: pd.DataFrame
    """Each class's rows (index: its name) in up to `BINS` equal stretches of the row order."""
    attack_share: float | None
    """None without labels, or where no class is normal."""
    order: OrderCheck
    distinct_rows: int
    """How many rows differ in what the flow did, whoever sent it and when."""
    different_rows: int
    """How many are left once near-duplicates count as one."""
    shortcuts: pd.DataFrame
    """`column`, `class`, `kind`, `filter`, `rows`, `recall`, `precision` and `mcc`, best first."""
    suspects: Suspects | None
    """None unless the labels were to be checked."""
    leaks: pd.DataFrame
    """Each feature's best split, best first: `column`, `test`, `value`, `mcc` and `leak`."""
    leak_target: str | None
    """What the splits pick out: "attack", or the largest class where none is normal."""
    repairs: pd.DataFrame
    """`kind`, `column`, `count`, and the first `file` and `line`."""

    @property
    def duplicate_rows(self) -> int:
        """The rows that did just what an earlier row did."""
        return self.scope.rows - self.distinct_rows

    @property
    def near_duplicate_rows(self) -> int:
        """The rows that did nearly or just what an earlier row did."""
        return self.scope.rows - self.different_rows

    @property
    def marked_columns(self) -> list[str]:
        """The features that hold a shortcut, strongest first."""
        return list(self.shortcuts["column"].unique())

    @property
    def constant_columns(self) -> list[str]:
        """The features that have one value in every row."""
        return list(self.columns["column"][self.columns["constant"]])


def audit(flows: Flows, settings: AuditSettings, progress: Progress = silent) -> AuditResult:
    """Count the classes and duplicates, check the order, and seek shortcuts to the label."""
    suspects = find_suspects(flows, progress) if settings.check_labels else None
    runner = flows.runner.here
    counts = flows.class_counts * flows.labelled
    classes = pd.DataFrame({"label": flows.classes.names, "rows": counts})
    classes["share"] = counts / max(len(flows), 1)
    variety = diversity(flows, progress)
    classes["distinct"] = variety.class_records
    classes["different"] = variety.class_groups
    spread = pd.DataFrame(_spread(flows, progress), index=list(flows.classes.names))
    target, minority = _leak_target(flows, counts)
    jobs = [(flows, name, minority) for name in flows.features]
    workers = min(runner.workers, _CELLS_IN_MEMORY // max(2 * len(flows), 1))
    surveys = list(
        replace(runner, workers=workers).run(survey_column, jobs, "Seeking leaks", progress)
    )
    constant = {name for name, (flat, _) in zip(flows.features, surveys, strict=True) if flat}
    splits = sorted((split for _, split in surveys if split), key=lambda split: -split.mcc)
    leaks = pd.DataFrame(map(astuple, splits), columns=["column", "test", "value", "mcc"])
    if any(isinstance(split.value, int) for split in splits):  # beside floats it would be rounded
        leaks["value"] = np.array([split.value for split in splits], object)
    repairs = map(astuple, flows.origin.repairs)
    return AuditResult(
        settings=settings,
        scope=Scope.of(flows),
        files=flows.origin.files,
        features=flows.features,
        columns=_columns(flows, constant),
        classes=classes[counts > 0].reset_index(drop=True),
        spread=spread[counts > 0],
        attack_share=float(classes["share"][1:].sum()) if flows.classes.has_normal else None,
        order=check_order(flows, progress),
        distinct_rows=variety.records,
        different_rows=variety.groups,
        shortcuts=find_shortcuts(flows, settings.leak_mcc, progress),
        suspects=suspects,
        leaks=leaks.assign(leak=leaks["mcc"] >= settings.leak_mcc),
        leak_target=target,
        repairs=pd.DataFrame(repairs, columns=["kind", "column", "count", "file", "line"]),
    )


def _columns(flows: Flows, constant: set[str]) -> pd.DataFrame:
    features = set(flows.features)
    rows = [
        (c.name, str(c.kind), str(c.role or ""), c.name in features, c.name in constant)
        for c in flows.columns
    ]
    return pd.DataFrame(rows, columns=["column", "kind", "role", "feature", "constant"]).assign(
        unit=[unit_name(c.seconds) if c.role is Role.DURATION else "" for c in flows.columns],
        why=[flows.origin.reasons.get(c.name, "") for c in flows.columns],
    )


def _leak_target(flows: Flows, counts: Ints) -> tuple[str | None, Minority | None]:
    if np.count_nonzero(counts) < 2:
        return None, None
    if counts[NORMAL]:
        return "attack", Minority.of(flows.labels() != NORMAL)
    largest = int(counts.argmax())
    return flows.classes.names[largest], Minority.of(flows.labels() == largest)


def _spread(flows: Flows, progress: Progress) -> Ints:
    bins = min(BINS, len(flows))
    runner = flows.runner.here
    jobs = [(flows, block, bins) for block in runner.blocks(len(flows), 1)]
    total = np.zeros((len(flows.classes.names), bins), np.int64)
    return sum(runner.run(_count_in_bins, jobs, "Placing the classes", progress), total)


def _count_in_bins(flows: Flows, block: slice, bins: int) -> Ints:
    places = np.arange(block.start, block.stop) * bins // len(flows)
    cells = flows.labels(block).astype(np.int64) * bins + places
    return np.bincount(cells, minlength=len(flows.classes.names) * bins).reshape(-1, bins)
