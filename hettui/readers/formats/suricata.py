"""The flow events of Suricata's eve.json. Other events are counted and left out."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from hettui.readers.formats.json_lines import (
    JsonLines,
    KeyPath,
    KeyTypes,
    head_records,
    parse_records,
    read_record,
    types_of,
)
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
_ONE_WAY = {
    "netflow.start": "flow.start",
    "netflow.end": "flow.end",
    "netflow.pkts": "flow.pkts_toserver",
    "netflow.bytes": "flow.bytes_toserver",
    "tcp.tcp_flags": "tcp.tcp_flags_ts",
}
"""A netflow event tells one direction of a flow, with the sender as its source."""
_COUNTERS = (("flow", "pkts_toserver"), ("netflow", "pkts"))
_EVENT = r'"event_type"\s*:\s*"'


class Suricata(JsonLines):
    """An eve.json log. `envelope` is the key under which another program has put each event."""

    open_ended = False

    def __init__(self, head: FileStart, envelope: KeyPath, labels: KeyTypes) -> None:
        self.envelope = envelope
        self.labels = labels
        self.logs_flows = bool(matches(pa.array(head.lines), f'{_EVENT}flow"').any())
        """If so, netflow events only repeat them."""
        names = [*_FIELDS, *(".".join(path) for path in labels)]
        super().__init__(head, self._enveloped(_FIELDS) | labels, names)

    def starts_alike(self, lines: Sequence[str]) -> bool:
        record = read_record(lines[0]) or {}
        needed = self._enveloped(dict.fromkeys(["event_type", "timestamp", "flow_id"]))
        if not needed.keys() <= record.keys() or ("flow.start",) in record:
            return False
        one_way = any('"netflow"' in line for line in lines)
        return _labels(record).keys() == self.labels.keys() and not (one_way and self.logs_flows)

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        texts = lines.strings()
        wanted = matches(texts, f'{_EVENT}flow"')
        one_way = False
        if not self.logs_flows and not wanted.any():
            wanted = matches(texts, r'"netflow"\s*:')
            one_way = bool(wanted.any())
        other = ~wanted
        other[other] = matches(texts.filter(other), rf'{_EVENT}\w+"')
        log.add(NOT_A_FLOW, lines.numbers[other])
        fields = _FIELDS | {name: _FIELDS[to] for name, to in _ONE_WAY.items() if one_way}
        cells = self.events(lines.edited(~other), fields, log)
        if not cells.columns:
            return cells
        columns = dict(cells.columns)
        if one_way:
            columns |= {to: columns[name] for name, to in _ONE_WAY.items()}
        start, end = (convert(columns[f"flow.{one}"], Notation()) for one in ("start", "end"))
        columns["duration"] = pa.array(np.round(end.values - start.values, 6))
        # Where the type is not stated, the end tells: an alert has a flow's start too.
        is_flow = np.isin(cells.lines, lines.numbers[wanted]) | ~np.isnan(end.values)
        log.add(NOT_A_FLOW, cells.lines[~is_flow])
        kept = {name: columns[name] for name in (*_FIELDS, *map(".".join, self.labels))}
        return Cells(kept, cells.lines).only(is_flow)

    def events(self, lines: Lines, fields: Mapping[str, pa.DataType], log: RepairLog) -> Cells:
        """These fields of the events on some lines, and their labels."""
        cells = parse_records(lines, self._enveloped(fields) | self.labels, log, only_these=True)
        prefix = "".join(f"{name}." for name in self.envelope)
        bare = {name.removeprefix(prefix): column for name, column in cells.columns.items()}
        return Cells(bare, cells.lines)

    def _enveloped(self, fields: Mapping[str, pa.DataType]) -> KeyTypes:
        return {(*self.envelope, *name.split(".")): type_ for name, type_ in fields.items()}


def recognise(head: FileStart) -> Suricata | None:
    """A reader for a log of Suricata's events, bare or as AWS Network Firewall wraps them."""
    found = types_of(head_records(head))
    if ("flow.start",) in found:  # flattened by another program
        return None
    for envelope in dict.fromkeys([(), *(path[:1] for path in found if len(path) > 1)]):
        inner = {path[len(envelope) :] for path in found if path[: len(envelope)] == envelope}
        has_events = {("event_type",), ("timestamp",)} <= inner and (
            ("flow_id",) in inner or (not envelope and any(len(path) > 1 for path in inner))
        )
        if has_events or (("dest_ip",) in inner and inner.intersection(_COUNTERS)):
            return Suricata(head, envelope, _labels(found))
    return None


def _labels(found: KeyTypes) -> KeyTypes:
    labels = keys(common().label)
    return {path: type_ for path, type_ in found.items() if key(".".join(path)) in labels}
