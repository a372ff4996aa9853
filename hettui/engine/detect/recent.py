"""The latest flows of a live log, kept so that an incident can be opened."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.monitor import Step
from hettui.flows.table import Flows

MOST_FLOWS = 100_000
MOST_READS = 2000
MOST_SHOWN = 2000


class _Read(NamedTuple):
    flows: Flows
    rows_before: int
    ids: Hashes
    hosts: Hashes
    merges: list[list[int]]


class RecentFlows:
    def __init__(self) -> None:
        self.reads: deque[_Read] = deque(maxlen=MOST_READS)

    def add(self, flows: Flows, rows_before: int, steps: Sequence[Step]) -> None:
        ids, batches = np.zeros(len(flows), np.int64), [step.scored.batch for step in steps]
        for step in steps:
            ids[step.scored.verdicts["row"] - steps[0].scored.first] = step.ids
        hosts = np.hstack([(batch.source, batch.destination) for batch in batches])
        merges = [merge for step in steps for merge in step.merges.tolist()]
        self.reads.append(_Read(flows, rows_before, ids, hosts, merges))
        while rows_before - self.reads[0].rows_before > MOST_FLOWS:
            self.reads.popleft()

    def of_incident(self, incident: int) -> pd.DataFrame:
        ids = {incident}
        for read in reversed(list(self.reads)):
            for gone, into in reversed(read.merges):
                if into in ids:
                    ids.add(gone)
        return self._frame(lambda read: np.isin(read.ids, list(ids)))

    def of_host(self, host: int | None) -> pd.DataFrame:
        return self._frame(lambda read: np.logical_or(*(read.hosts == host)))

    def _frame(self, wanted: Callable[[_Read], Bools]) -> pd.DataFrame:
        frames: list[pd.DataFrame] = []
        room = MOST_SHOWN
        for read in reversed(list(self.reads)):
            if room and len(rows := np.flatnonzero(wanted(read))[-room:]):
                frame = read.flows.frame(rows)
                frames.insert(0, frame.set_axis(frame.index.astype(np.int64) + read.rows_before))
                room -= len(rows)
        return pd.concat(frames).reset_index() if frames else pd.DataFrame({"row": []})
