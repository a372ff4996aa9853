"""The analyses that take one dataset. Each is imported only when it is run."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis, ExtraFile, Steps
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.host.settings import HostSettings
from hettui.engine.mapping.settings import ExplainSettings, FirmnessSettings, MapSettings
from hettui.engine.models.settings import TrainSettings
from hettui.engine.overlap.settings import OverlapSettings
from hettui.engine.rare.settings import RareSettings
from hettui.engine.replay.settings import ReplaySettings, SweepSettings

if TYPE_CHECKING:
    from hettui.engine.audit.analysis import AuditResult
    from hettui.engine.host.analysis import HostResult
    from hettui.engine.mapping.analysis import MapResult
    from hettui.engine.mapping.evidence import Evidence
    from hettui.engine.mapping.firmness import Firmness
    from hettui.engine.models.results import TrainResult
    from hettui.engine.overlap.analysis import OverlapResult
    from hettui.engine.rare.analysis import RareResult
    from hettui.engine.replay.result import ReplayResult
    from hettui.engine.replay.sweep import SweepResult


def _info() -> Steps[AuditSettings, AuditResult]:
    from hettui.engine.audit.analysis import audit
    from hettui.views.results.audit import audit_view, save_suspects

    return Steps(audit, audit_view, save_suspects, lambda given: replace(given, check_labels=True))


INFO = Analysis(
    "info",
    "Describe a dataset: what it can support, its classes, shortcuts, duplicates and repairs.",
    AuditSettings,
    _info,
    ExtraFile(
        "suspects", "Check the labels, and write the suspect rows, as CSV or as its ending says."
    ),
)


def _map() -> Steps[MapSettings, MapResult]:
    from hettui.engine.mapping.analysis import map_attacks
    from hettui.views.results.mapping import mapping_view

    return Steps(map_attacks, mapping_view)


MAP = Analysis(
    "map",
    "Score each attack's point, collective and contextual association, and name its type.",
    MapSettings,
    _map,
    uses_kernels=True,
    reads="features",
)


def _explain() -> Steps[ExplainSettings, Evidence]:
    from hettui.engine.mapping.evidence import explain_attack
    from hettui.views.results.evidence import evidence_view

    return Steps(explain_attack, evidence_view)


EXPLAIN = Analysis(
    "explain",
    "Show the evidence behind one attack's type: each feature, its distributions, and the runs.",
    ExplainSettings,
    _explain,
    uses_kernels=True,
    reads="features",
)


def _firmness() -> Steps[FirmnessSettings, Firmness]:
    from hettui.engine.mapping.firmness import assess_firmness
    from hettui.views.results.firmness import firmness_view

    return Steps(assess_firmness, firmness_view)


FIRMNESS = Analysis(
    "firmness",
    "Show how often each type survives a block bootstrap, and other values of the settings.",
    FirmnessSettings,
    _firmness,
    uses_kernels=True,
    reads="features",
)


def _replay() -> Steps[ReplaySettings, ReplayResult]:
    from hettui.engine.replay.analysis import replay
    from hettui.views.results.replay import replay_view

    return Steps(replay, replay_view)


REPLAY = Analysis(
    "replay",
    "Run DBSCAN on every sliding window, call noise an attack, and count the hits and misses.",
    ReplaySettings,
    _replay,
    uses_kernels=True,
    reads="features",
)


def _sweep() -> Steps[SweepSettings, SweepResult]:
    from hettui.engine.replay.sweep import sweep
    from hettui.views.results.replay import sweep_view

    return Steps(sweep, sweep_view)


SWEEP = Analysis(
    "sweep",
    "Replay every pair of --eps and --min-pts. With neither, replay the paper's four settings.",
    SweepSettings,
    _sweep,
    uses_kernels=True,
    reads="features",
)


def _overlap() -> Steps[OverlapSettings, OverlapResult]:
    from hettui.engine.overlap.analysis import find_overlap
    from hettui.views.results.overlap import overlap_view, save_dataset

    return Steps(find_overlap, overlap_view, save_dataset)


OVERLAP = Analysis(
    "overlap",
    "Find identical rows with different labels, and the accuracy ceiling that they set.",
    OverlapSettings,
    _overlap,
    ExtraFile(
        "export",
        "Write the multi-label dataset, a line per distinct record, as CSV or as its ending says.",
    ),
)


def _host() -> Steps[HostSettings, HostResult]:
    from hettui.engine.host.analysis import describe_host
    from hettui.views.results.host import host_view

    return Steps(describe_host, host_view)


HOST = Analysis(
    "host",
    "Describe one host: what it serves and uses, its peers, names, traffic and incidents.",
    HostSettings,
    _host,
    uses_kernels=True,
)


def _rare() -> Steps[RareSettings, RareResult]:
    from hettui.engine.rare.analysis import find_rare
    from hettui.views.results.rare import rare_view, save_scores

    return Steps(find_rare, rare_view, save_scores)


RARE = Analysis(
    "rare",
    "Rank records by their rarest combination of categories and by their numbers.",
    RareSettings,
    _rare,
    ExtraFile(
        "rarity", "Write every row's scores, as CSV or as its ending says. A low score is rare."
    ),
    uses_kernels=True,
)


def _train() -> Steps[TrainSettings, TrainResult]:
    from hettui.engine.models.analysis import train
    from hettui.views.results.models import train_view

    return Steps(train, train_view, lambda result, path, _: result.save(path))


TRAIN = Analysis(
    "train",
    "Train a classifier on distinct rows, and measure it on others that it has not seen."
    " To judge it on another file, --save it for `predict`, or use `compare --test`.",
    TrainSettings,
    _train,
    ExtraFile("save", "Write the model here, for `predict`.", is_table=False),
    reads="behaviour",
)
