"""Zeek's dns, ssl, http and ssh records and Suricata's events, in the same terms."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.errors import InputError
from hettui.readers.formats.json_lines import JsonLines, KeyTypes, parse_records
from hettui.readers.formats.reader import TextReader
from hettui.readers.formats.suricata import Suricata
from hettui.readers.io.text import Lines
from hettui.readers.repairs import RepairLog
from hettui.readers.values.cells import as_strings, convert
from hettui.readers.values.notation import Notation
from hettui.readers.values.numbers import matches
from hettui.readers.values.times import epoch_seconds

_TEXT = pa.string()
_NUMBER = pa.float64()
_RECORD = pa.schema(
    {
        "id": _TEXT,
        "time": _NUMBER,
        "server_name": _TEXT,
        "method": _TEXT,
        "host": _TEXT,
        "uri": _TEXT,
        "query": _TEXT,
        "answers": _TEXT,
        "auth_success": _TEXT,
        "auth_attempts": _NUMBER,
        "signature": _TEXT,
        "severity": _NUMBER,
    }
)
"""Zeek's names, where it has one. `answers` is any text in which the addresses stand apart."""

_ZEEK_NAMES = {"id": "uid", "time": "ts", "signature": "", "severity": ""}
_ZEEK_TYPES = {
    **dict.fromkeys(["uid", "server_name", "method", "host", "uri", "query"], _TEXT),
    "answers": pa.list_(_TEXT),
    "auth_success": pa.bool_(),
    "auth_attempts": _NUMBER,
}
_SURICATA_NAMES = {
    "id": "flow_id",
    "time": "timestamp",
    "server_name": "sni",
    "method": "http.http_method",
    "host": "http.hostname",
    "uri": "http.url",
    "signature": "alert.signature",
    "severity": "alert.severity",
}
_SURICATA_TYPES = {
    **dict.fromkeys(["timestamp", "tls.sni", "quic.sni", "alert.signature"], _TEXT),
    **dict.fromkeys(["http.http_method", "http.hostname", "http.url"], _TEXT),
    "flow_id": pa.int64(),
    "alert.severity": _NUMBER,
    # The DNS format's version 1 has rdata, 2 has answers or grouped, and 3 has queries too.
    **dict.fromkeys(["dns.rrname", "dns.rdata"], _TEXT),
    **dict.fromkeys(["dns.grouped.A", "dns.grouped.AAAA"], pa.list_(_TEXT)),
    "dns.answers": pa.list_(pa.struct({"rdata": _TEXT})),
    "dns.queries": pa.list_(pa.struct({"rrname": _TEXT})),
}
_SURICATA_ANSWERS = ("dns.rdata", "dns.answers", "dns.grouped.A", "dns.grouped.AAAA")
_SURICATA_TELLING = r'"(sni|hostname|signature|rdata|grouped)"'
_ZEEK_TELLING = r'"(server_name|host|uri|answers|auth_attempts|auth_success)"'
_BATCH_BYTES = 4 << 20


class Facts(NamedTuple):
    """What some records say."""

    told: pa.Table
    """Of the connections that they name."""
    answers: pa.Table
    """Of addresses: each one that a DNS query for a domain was answered with."""


NO_FACTS = Facts(
    told=pa.schema(
        {
            "id": _TEXT,
            "time": _NUMBER,
            "is_server_name": pa.bool_(),
            "severity": _NUMBER,
            "domain": _TEXT,
            "success": pa.bool_(),
            "attempts": _NUMBER,
            "signature": _TEXT,
        }
    ).empty_table(),
    answers=pa.schema({"address": _TEXT, "time": _NUMBER, "domain": _TEXT}).empty_table(),
)


def batches_of(readers: Sequence[TextReader], log: RepairLog) -> Iterator[tuple[int, Lines]]:
    """The logs' lines, each batch with the place of a reader for it. Small files share one.

    A damaged log is read as far as it goes, and counted, since the flows do not depend on it.
    """
    waiting: list[Lines] = []
    size = 0
    for place, reader in enumerate(readers):
        if waiting and reader.original is not readers[place - 1].original:
            yield place - 1, Lines.joined(waiting)
            waiting = []
            size = 0
        try:
            for piece in reader.pieces(_BATCH_BYTES):
                waiting.append(reader.body(piece, RepairLog(reader.name)))
                size += len(piece.data)
                if size >= _BATCH_BYTES:
                    yield place, Lines.joined(waiting)
                    waiting = []
                    size = 0
        except InputError:
            log.leave_out(reader.name, "rest of a damaged log of context")
    if waiting:
        yield len(readers) - 1, Lines.joined(waiting)


def facts_on(reader: TextReader, lines: Lines, log: RepairLog) -> Facts:
    """The records on some lines of a log. Lines that cannot be read give none."""
    try:
        columns = _suricata(reader, lines) if isinstance(reader, Suricata) else _zeek(reader, lines)
    except InputError:
        log.leave_out(reader.name, "part of a damaged log of context")
        columns = {}
    if columns.get("id") is None:
        return NO_FACTS
    rows = len(columns["id"])
    arrays = [_typed(columns.get(field.name), field, rows) for field in _RECORD]
    records = pa.record_batch(arrays, schema=_RECORD)
    return Facts(_told(records), _answers(records))


def _told(records: pa.RecordBatch) -> pa.Table:
    server_name = _domains(records["server_name"])
    target = pc.if_else(pc.equal(records["method"], "CONNECT"), records["uri"], None)
    host = pc.if_else(records["method"].is_valid(), records["host"], None)
    domain = pc.coalesce(server_name, _domains(target), _domains(host))
    success = pc.starts_with(pc.ascii_lower(records["auth_success"]), "t")
    told = [domain, success, records["auth_attempts"], records["signature"]]
    arrays = [records["id"], records["time"], server_name.is_valid(), records["severity"], *told]
    is_telling = reduce(pc.or_, (column.is_valid() for column in told))
    return pa.table(arrays, schema=NO_FACTS.told.schema).filter(is_telling)


def _answers(records: pa.RecordBatch) -> pa.Table:
    items = pc.split_pattern(pc.replace_substring(records["answers"], '"', ","), ",")
    rows = pc.list_parent_indices(items)
    domains = _domains(records["query"]).take(rows)
    arrays = [items.flatten(), records["time"].take(rows), domains]
    is_address = matches(arrays[0], r"^[\d.]+$|^[\da-f]*:[\da-f:.]+$")
    table = pa.table(arrays, schema=NO_FACTS.answers.schema)
    return table.filter(pc.and_(is_address, domains.is_valid()))


def _domains(names: pa.Array) -> pa.Array:
    """In lower case, with no port or final dot. An address is no domain."""
    coded = names.dictionary_encode()
    bare = pc.utf8_lower(pc.utf8_trim_whitespace(coded.dictionary))
    if pc.match_substring(bare, ":").true_count:
        bare = pc.replace_substring_regex(bare, r":\d*$", "")
    bare = pc.ascii_rtrim(bare, ".")
    return pc.if_else(matches(bare, r"^[\d.]*$|:"), None, bare).take(coded.indices)


def _zeek(reader: TextReader, lines: Lines) -> Mapping[str, pa.Array]:
    ignored = RepairLog(reader.name)
    if isinstance(reader, JsonLines):
        types: KeyTypes = {(name,): type_ for name, type_ in _ZEEK_TYPES.items()}
        types["ts",] = reader.types.get(("ts",), _NUMBER)
        lines = lines.edited(matches(lines.strings(), _ZEEK_TELLING))
        cells = parse_records(lines, types, ignored, only_these=True)
    else:
        cells = reader.parse_lines(lines, ignored)
    return {name: cells.columns.get(_ZEEK_NAMES.get(name, name)) for name in _RECORD.names}


def _suricata(reader: Suricata, lines: Lines) -> Mapping[str, pa.Array]:
    lines = lines.edited(matches(lines.strings(), _SURICATA_TELLING))
    cells = reader.events(lines, _SURICATA_TYPES, RepairLog(reader.name))
    if not cells.columns:
        return {}
    texts = {name: as_strings(column) for name, column in cells.columns.items()}
    texts["sni"] = pc.coalesce(texts["tls.sni"], texts["quic.sni"])
    [asked] = pc.extract_regex(texts["dns.queries"], r'"rrname": "(?P<name>[^"]*)"').flatten()
    answers = [texts[name].fill_null("") for name in _SURICATA_ANSWERS]
    return {
        **{name: texts[theirs] for name, theirs in _SURICATA_NAMES.items()},
        "query": pc.coalesce(texts["dns.rrname"], asked),
        "answers": pc.binary_join_element_wise(*answers, ","),
    }


def _typed(cells: pa.Array | None, field: pa.Field, rows: int) -> pa.Array:
    if cells is None:
        return pa.nulls(rows, field.type)
    if field.type == _TEXT:
        return as_strings(cells)
    values = convert(cells, Notation()).values.astype(float)
    return pa.array(epoch_seconds(values) if field.name == "time" else values, from_pandas=True)
