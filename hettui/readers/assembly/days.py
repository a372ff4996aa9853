"""The days of times that have no date, such as those that Argus's `ra` prints by default."""

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Floats
from hettui.flows.columns import DAY, Kind
from hettui.readers.cache.writers import CacheWriter
from hettui.readers.schema.plan import Plan
from hettui.readers.schema.summary import Summary

_DISORDER = 3_600  # a sensor writes a flow when it ends, so starts go back by its timeout
_FEW_DAYS = 3
_ROWS_A_DAY = 100


def count_days(plan: Plan, summary: Summary, writer: CacheWriter, latest: float = 0.0) -> float:
    """Add its day to each such time, and give the last. `latest` is that of the rows before."""
    names = [name for name in plan.joins.clocks if plan.kinds[name] is Kind.TIME]
    if not names:
        return latest
    parts = writer.numbered("part", len(summary.sizes))
    starts = np.concatenate([part[names[0]].to_numpy(False) for part in parts], dtype=float)
    midnights = _days(starts, latest) * DAY
    for number, added in enumerate(np.split(midnights, np.cumsum(summary.sizes)[:-1])):
        if added.any():
            part = parts[number]
            for name in names:
                seconds = pa.array(part[name].to_numpy(False) + added)
                part = part.set_column(part.schema.get_field_index(name), name, seconds)
            writer.put(f"part-{number}", part)
    times = np.extract(np.isfinite(starts), starts + midnights)
    return float(times[-1]) if len(times) else latest


def _days(clocks: Floats, latest: float) -> Floats:
    """A day starts where the clock goes back by over an hour, unless the rows are shuffled."""
    known = np.isfinite(clocks)
    turns = np.zeros(len(clocks))
    turns[known] = -((np.diff(clocks[known], prepend=latest % DAY) + _DISORDER) // DAY)
    if not latest:
        turns[np.flatnonzero(known)[:1]] = 0
    if turns.sum() > _FEW_DAYS + len(turns) // _ROWS_A_DAY:
        turns[:] = 0
    days: Floats = latest // DAY + turns.cumsum()
    return days
