"""The flow events of Suricata's eve.json. Other events are counted and left out."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from hettui.readers.formats.json_lines import JsonLines, Types, head_records, read_record, types_of
from hettui.readers.formats.reader import Cells, FileStart
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import common, key, keys
from hettui.readers.repairs import NOT_A_FLOW, RepairLog
from hettui.readers.values.cells import convert
from hettui.readers.values.notation import Notation
from hettui.readers.values.numbers import matches

_TEXT = pa.string()
_NUMBER = pa.float64()
_FIELDS = {
    "flow.start": _TEXT,
    "flow.end": _TEXT,
    "duration": _NUMBER,  # from those two, since Suricata's own age is in whole seconds
    "flow_id": pa.int64(),
    "src_ip": _TEXT,
    "src_port": _NUMBER,
    "dest_ip": _TEXT,
    "dest_port": _NUMBER,
    "proto": _TEXT,
    "app_proto": _TEXT,
    "icmp_type": _NUMBER,
    "icmp_code": _NUMBER,
    "flow.pkts_toserver": _NUMBER,
    "flow.pkts_toclient": _NUMBER,
    "flow.bytes_toserver": _NUMBER,
    "flow.bytes_toclient": _NUMBER,
    "flow.state": _TEXT,
    "flow.reason": _TEXT,
    "flow.alerted": pa.bool_(),
    "tcp.tcp_flags": _TEXT,
    "tcp.tcp_flags_ts": _TEXT,
    "tcp.tcp_flags_tc": _TEXT,
    "tcp.state": _TEXT,
}
_EVENT = r'"event_type"\s*:\s*"'


class Suricata(JsonLines):
    """An eve.json log."""

    open_ended = False

    def starts_alike(self, lines: Sequence[str]) -> bool:
        record = read_record(lines[0]) or {}
        is_event = {("event_type",), ("timestamp",), ("flow_id",)} <= record.keys()
        labels = keys(".".join(path) for path in record) & keys(common().label)
        return is_event and ("flow.start",) not in record and labels == self._labels

    @cached_property
    def _labels(self) -> set[str]:
        return keys(self.names) & keys(common().label)

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        texts = lines.strings()
        other = ~matches(texts, f'{_EVENT}flow"')
        other[other] = matches(texts.filter(other), rf'{_EVENT}\w+"')
        log.add(NOT_A_FLOW, lines.numbers[other])
        cells = super().parse_lines(lines.edited(~other), log)
        if not cells.columns:
            return cells
        start, end = (convert(cells.columns[f"flow.{one}"], Notation()) for one in ("start", "end"))
        duration = pa.array(np.round(end.values - start.values, 6))
        return Cells({**cells.columns, "duration": duration}, cells.lines)


def recognise(head: FileStart) -> Suricata | None:
    """A reader for a log of Suricata's events."""
    found = types_of(head_records(head))
    sections = {path[0] for path in found if len(path) > 1}
    if not (
        {("event_type",), ("timestamp",)} <= set(found) and (sections or ("flow_id",) in found)
    ):
        return None
    if ("flow.start",) in found:  # flattened by another program
        return None
    types: Types = {tuple(name.split(".")): type_ for name, type_ in _FIELDS.items()}
    labels = keys(common().label)
    return Suricata(head, types | {p: t for p, t in found.items() if key(".".join(p)) in labels})
