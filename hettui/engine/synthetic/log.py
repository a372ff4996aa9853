"""Days of synthetic traffic."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.random import Generator

from hettui.engine.synthetic.attacks import ATTACKS
from hettui.engine.synthetic.settings import ROWS_PER_DAY
from hettui.engine.synthetic.traffic import FieldValues, browsing, heartbeats
from hettui.flows.labels import NORMAL_NAME

COLUMNS = (
    *("time", "src_ip", "src_port", "dst_ip", "dst_port", "proto", "service", "state"),
    *("duration", "src_bytes", "dst_bytes", "src_packets", "dst_packets"),
    *("ttl", "rtt_ms", "tcp_window", "retransmits", "label"),
)
_FIRST_DAY = np.datetime64("2024-03-04", "ms")
_OPENS = 8
_CLOSES = 18
_NIGHT_ROWS = 700  # before opening, and again after closing


def synthetic_rows(seed: int, rows: slice) -> pd.DataFrame:
    """These rows of the endless log that `seed` gives."""
    first, skipped = divmod(rows.start, ROWS_PER_DAY)
    last = (rows.stop - 1) // ROWS_PER_DAY
    days = pa.concat_tables(_day(seed, day) for day in range(first, last + 1))
    frame: pd.DataFrame = days.slice(skipped, rows.stop - rows.start).to_pandas()
    return frame


def _day(seed: int, day: int) -> pa.Table:
    random = np.random.default_rng([seed, day])
    daytime_rows = ROWS_PER_DAY - 2 * _NIGHT_ROWS - sum(attack.flows for attack in ATTACKS)
    groups = [
        _traffic(random, _NIGHT_ROWS, (0, _OPENS), NORMAL_NAME),
        _traffic(random, daytime_rows, (_OPENS, _CLOSES), NORMAL_NAME),
        _traffic(random, _NIGHT_ROWS, (_CLOSES, 24), NORMAL_NAME),
    ]
    for name, count, hours, changes in ATTACKS:
        groups.append(_traffic(random, count, hours, name) | changes(random, count))
    columns = {
        name: np.concatenate([np.broadcast_to(group[name], len(group["time"])) for group in groups])
        for name in COLUMNS
    }
    columns["time"] = _FIRST_DAY + (3_600_000 * (24 * day + columns["time"])).astype("m8[ms]")
    columns["duration"] = columns["duration"].round(3)
    columns["rtt_ms"] = columns["rtt_ms"].round(1)
    return pa.table(columns).sort_by("time")


def _traffic(random: Generator, count: int, hours: tuple[float, float], label: str) -> FieldValues:
    usual = browsing if _OPENS <= hours[0] < _CLOSES else heartbeats
    return {**usual(random, count), "time": random.uniform(*hours, count), "label": label}
