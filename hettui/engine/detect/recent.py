"""The latest flows of a live log, kept so that an incident can be opened."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.engine.detect.behaviours.names import OUTLIER
from hettui.engine.detect.incidents.incident import Incident
from hettui.engine.detect.incidents.table import IncidentTable
from hettui.engine.detect.monitor import Scored
from hettui.flows.table import Flows

MOST_FLOWS = 100_000
MOST_READS = 2000
MOST_SHOWN = 2000


class RecentFlows:
    """The rows of the last few reads, and their conversations once they are scored."""

    def __init__(self) -> None:
        self._reads: deque[tuple[Flows, Ints]] = deque(maxlen=MOST_READS)
        self._scored: deque[Scored] = deque(maxlen=MOST_READS)

    def add(self, flows: Flows | None, rows_before: int, scored: Sequence[Scored]) -> None:
        """Keep one read."""
        if flows:
            self._reads.append((flows, flows.input_rows().astype(np.int64) + rows_before))
        self._scored += scored
        while self._reads and self._reads[0][1][-1] < rows_before - MOST_FLOWS:
            self._reads.popleft()
        while self._scored and self._scored[0].rows.max() < rows_before - MOST_FLOWS:
            self._scored.popleft()

    def of_incident(self, incident: Incident, table: IncidentTable) -> pd.DataFrame:
        """The incident's latest rows."""
        keys = table.explanation.network["key"][table.places[table.members(incident.id)]]
        is_whole = incident.behaviour != OUTLIER
        return self._frame(
            lambda one: np.isin(one.who["key"], keys) & (is_whole | one.scores.is_flagged)
        )

    def of_host(self, host: int | None) -> pd.DataFrame:
        """The latest rows to or from the host with this hash."""
        return self._frame(
            lambda one: (one.who["source"] == host) | (one.who["destination"] == host)
        )

    def _frame(self, wanted: Callable[[Scored], Bools]) -> pd.DataFrame:
        each = [one.rows[wanted(one)] for one in list(self._scored)]
        rows = np.sort(np.concatenate([np.empty(0, int), *each]))[-MOST_SHOWN:]
        frames = [
            flows.frame(places).set_axis(pd.Index(numbers[places], name="row"))
            for flows, numbers in list(self._reads)
            if len(places := np.flatnonzero(np.isin(numbers, rows)))
        ]
        return pd.concat(frames).reset_index() if frames else pd.DataFrame({"row": []})
