"""A monitor's saved state, and the state that the first release saved."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hettui.core import archive
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.behaviours.names import NAMES
from hettui.engine.detect.conversations import CONVERSATION, Conversations
from hettui.engine.detect.detector import Detector, Margin
from hettui.engine.detect.incidents.changes import ChangeLog
from hettui.engine.detect.incidents.table import Earlier
from hettui.engine.detect.lists.sightings import Sightings
from hettui.engine.detect.monitor import Monitor
from hettui.engine.detect.network import Schema
from hettui.engine.detect.outliers.alerts import DETAIL, Alerts
from hettui.engine.detect.outliers.bins import BINS
from hettui.engine.detect.outliers.sample import SAMPLE_FLOWS, Sample
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.features.connections.live import Joiner

_FIRST_INCIDENTS = 1 << 14
_FIRST_TOTALS = 4
_FIRST_INCIDENT = np.dtype(
    [
        ("id", np.int64),
        ("who", np.int64, 3),
        ("varies", np.uint8, 3),
        ("folded", np.bool_),
        ("flows", np.int64),
        ("touched", np.int64),
        ("first", np.float64),
        ("unused", np.float64, 34),
    ],
    align=True,
)


def stored(monitor: Monitor) -> tuple[dict[str, Any], archive.Arrays]:
    """All that is needed to go on: a JSON document, and arrays."""
    detector = monitor.detector
    changes = monitor.changes
    lists = detector.lists
    document = {
        "columns": detector.columns,
        "schema": detector.schema,
        "counts": [detector.connections, detector.flagged, monitor.sampled_among],
        "is_whole": detector.is_whole,
        "names": detector.tidy_names().to_pylist(),
        "told": [[line, changes.keys[incident]] for incident, line in changes.told.items()],
        "earlier": list(changes.earlier.items()),
        "inherited": list(changes.inherited.items()),
        "indicators": list(lists.sightings.texts.items()),
        "behaviours": NAMES,
    }
    arrays = {
        "conversations": detector.conversations.table,
        "alerts": detector.alerts.conversations.table,
        "details": detector.alerts.details,
        "sightings": lists.sightings.conversations.table,
        "entries": lists.sightings.entries,
        "hidden/keys": lists.hidden.counts.index.to_numpy(np.int64),
        "hidden/counts": lists.hidden.counts.to_numpy(np.uint32).ravel(),
        "joiner": monitor.joiner.saved(),
        "prior": np.zeros((0, BINS)) if monitor.prior is None else monitor.prior,
        **{f"sample/{name}": array for name, array in monitor.sample._asdict().items()},
        **{f"margin/{name}": array for name, array in monitor.margin._asdict().items()},
    }
    return document, arrays


def restored(saved: archive.Archive, settings: AlertSettings, baseline: Baseline) -> Monitor:
    """The monitor whose state is the archive's `monitor`."""
    if saved.is_first_release:
        return _first_release(saved, settings, baseline)
    document = saved.document["monitor"]
    monitor = Monitor(Detector(document["columns"], settings, baseline))
    detector = monitor.detector
    detector.schema = Schema._make(map(bool, document["schema"]))
    detector.connections, detector.flagged, monitor.sampled_among = map(int, document["counts"])
    detector.is_whole = bool(document["is_whole"])
    detector.names.add(pa.array(document["names"], pa.large_string()))

    def like(name: str, model: Any) -> Any:
        """An array that differs from `model` only in the length of its last axis."""
        array = saved.array(name)
        is_like = array.dtype == model.dtype and array.shape[:-1] == model.shape[:-1]
        archive.require(is_like and array.ndim == model.ndim, "an array has the wrong shape")
        return np.ascontiguousarray(array)

    conversations = np.zeros(0, CONVERSATION)
    detector.conversations = Conversations(settings.gap, like("conversations", conversations))
    alerts = Conversations(settings.gap, like("alerts", conversations))
    detector.alerts = Alerts(alerts, like("details", np.zeros(0, DETAIL)))
    hashes = np.zeros(0, np.int64)
    sighted = Conversations(settings.gap, like("sightings", conversations))
    detector.lists.sightings = Sightings(sighted, like("entries", hashes))
    detector.lists.sightings.texts = {int(at): str(text) for at, text in document["indicators"]}
    counts = saved.array("hidden/counts").reshape(-1, len(document["behaviours"]))
    hidden = pd.DataFrame(counts, like("hidden/keys", hashes), document["behaviours"])
    detector.lists.hidden.counts = hidden.reindex(columns=NAMES, fill_value=0)
    monitor.sample = Sample._make(
        like(f"sample/{n}", a) for n, a in monitor.sample._asdict().items()
    )
    monitor.margin = Margin._make(
        like(f"margin/{n}", a) for n, a in monitor.margin._asdict().items()
    )
    _check(monitor)
    prior = saved.array("prior")
    monitor.prior = prior.reshape(len(detector.columns), BINS) if len(prior) else None
    monitor.joiner = Joiner.restored(saved.array("joiner"))
    monitor.changes = ChangeLog(
        told={line["id"]: line for line, _ in document["told"]},
        keys={line["id"]: key for line, key in document["told"]},
        earlier={incident: Earlier(*part) for incident, part in document["earlier"]},
        inherited={
            tuple(who): [(incident, Earlier(*part)) for incident, part in parts]
            for who, parts in document["inherited"]
        },
    )
    return monitor


def _check(monitor: Monitor) -> None:
    """Refuse arrays that disagree. Kernels index by some of them, and check no bounds."""
    detector = monitor.detector
    details = detector.alerts.details
    for each in monitor.sample, monitor.margin:
        archive.require(each.bins.max(initial=0) < BINS, "a bin is out of range")
        archive.require(len({array.shape[-1] for array in each}) == 1, "arrays differ in length")
    for table in detector.conversations.table, detector.alerts.conversations.table:
        archive.require(pd.Index(table["key"]).is_unique, "a conversation is there twice")
    archive.require(len(details) == len(detector.alerts.conversations), "alerts lack details")
    is_column = (details["columns"] >= 0) & (details["columns"] < len(detector.columns))
    archive.require(bool(is_column.all()), "an alert names no column")


def _first_release(saved: archive.Archive, settings: AlertSettings, baseline: Baseline) -> Monitor:
    """It kept no conversations. Its frequencies and its incidents carry on."""
    columns, is_timed, has_hosts = saved.document["monitor"]
    monitor = Monitor(Detector(columns, settings, baseline))
    totals = np.zeros(_FIRST_TOTALS, np.int64)
    alerts = np.zeros(_FIRST_TOTALS, np.int64)
    counts = np.zeros((len(columns), BINS), np.int32)
    incidents = np.zeros(_FIRST_INCIDENTS, _FIRST_INCIDENT)
    saved.fill({"memory/totals": totals, "memory/counts": counts})
    saved.fill({"ledger/totals": alerts, "ledger/incidents": incidents})
    detector = monitor.detector
    detector.schema = Schema(hosts=bool(has_hosts), times=bool(is_timed))
    detector.connections = int(totals[0])
    detector.flagged = int(alerts[0])
    detector.is_whole = False
    monitor.prior = counts.clip(0) * min(SAMPLE_FLOWS / max(int(counts[0].sum()), 1), 1.0)
    for one in incidents[incidents["id"] > 0]:
        pairs = zip(one["who"].tolist(), one["varies"], strict=True)
        who = tuple(None if varies else key for key, varies in pairs)
        part = Earlier(int(one["flows"]), 0.0, float(one["first"]))
        monitor.changes.inherited.setdefault(who, []).append((int(one["id"]), part))
    return monitor
