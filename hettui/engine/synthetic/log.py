"""Days of synthetic traffic, as tables and as CSV."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.random import Generator

from hettui.core.progress import Progress, silent
from hettui.engine.synthetic.attacks import ATTACKS
from hettui.engine.synthetic.settings import ROWS_PER_DAY, SyntheticSettings
from hettui.engine.synthetic.traffic import Fields, browsing, heartbeats
from hettui.flows.labels import NORMAL_NAME

_COLUMNS = (
    *("time", "src_ip", "src_port", "dst_ip", "dst_port", "proto", "service", "state"),
    *("duration", "src_bytes", "dst_bytes", "src_packets", "dst_packets"),
    *("ttl", "rtt_ms", "tcp_window", "retransmits", "label"),
)
_FIRST_DAY = np.datetime64("2024-03-04", "ms")
_OPENS = 8
_CLOSES = 18
_NIGHT_ROWS = 700  # before opening, and again after closing


def synthetic_days(settings: SyntheticSettings) -> Iterator[pa.Table]:
    """A table per day, the last cut to give `settings.rows` in all."""
    for day, done in enumerate(range(0, settings.rows, ROWS_PER_DAY)):
        yield _day(np.random.default_rng([settings.seed, day]), day).slice(0, settings.rows - done)


def write_log(file: BinaryIO, settings: SyntheticSettings, progress: Progress = silent) -> None:
    file.write(f"{','.join(_COLUMNS)}\n".encode())
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    for day, table in enumerate(synthetic_days(settings)):
        progress("Writing synthetic flows", day * ROWS_PER_DAY, settings.rows)
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table, text, options)
        file.write(text.getvalue())


def _day(random: Generator, day: int) -> pa.Table:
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
        for name in _COLUMNS
    }
    columns["time"] = _FIRST_DAY + (3_600_000 * (24 * day + columns["time"])).astype("m8[ms]")
    columns["duration"], columns["rtt_ms"] = (
        columns["duration"].round(3),
        columns["rtt_ms"].round(1),
    )
    return pa.table(columns).sort_by("time")


def _traffic(random: Generator, count: int, hours: tuple[float, float], label: str) -> Fields:
    usual = browsing if _OPENS <= hours[0] < _CLOSES else heartbeats
    return {**usual(random, count), "time": random.uniform(*hours, count), "label": label}
