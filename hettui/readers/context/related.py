"""One connection's records in the sensor's other logs, found when they are asked for."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath

import numpy as np

from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.flows.table import Flows
from hettui.readers.formats.json_lines import read_record
from hettui.readers.formats.reader import HEAD_BYTES, PIECE_BYTES
from hettui.readers.formats.registry import open_reader
from hettui.readers.formats.zeek import ZeekTable, log_name
from hettui.readers.io import text
from hettui.readers.io.files import File, naming_os_errors
from hettui.readers.io.sources import Source, sources_in
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import Profiles
from hettui.readers.repairs import NOT_A_FLOW, RepairLog
from hettui.readers.values.cells import as_strings
from hettui.readers.values.typed import as_text

MOST_RECORDS = 1_000
_IDS = {"Zeek": "uid", "Suricata": "flow_id"}
_ID_FIELDS = (*_IDS.values(), "uids", "conn_uids")


@dataclass(frozen=True)
class RelatedRecord:
    """A record of another log, or another event, that belongs to a connection."""

    log: str
    """Zeek's name for the log or Suricata's for the event, such as `http`."""
    file: str
    line: int
    fields: dict[str, str]
    """The fields that are set, as they were written."""


def related_records(flows: Flows, row: int, *, progress: Progress = silent) -> list[RelatedRecord]:
    """The first 1,000 records that share the Zeek `uid` or Suricata `flow_id` of a flow.

    `row` is the flow's place in the input, from 1, as `Flows.frame` indexes it. The files that were
    opened with the flows are searched; one that is now missing or damaged gives no more records.
    """
    store = flows.store
    if not 1 <= row <= len(store):
        raise SettingError(f"There is no row {row}. Rows go from 1 to {len(store):,}.")
    column = id_column(flows)
    if not column:
        return []
    part = int(np.searchsorted(store.starts, row - 1, side="right")) - 1
    cell = store.parts.cells(part, column).slice(row - 1 - store.starts[part], 1)
    wanted = as_strings(cell)[0].as_py()
    return list(islice(_search(flows, wanted, progress), MOST_RECORDS)) if wanted else []


def id_column(flows: Flows) -> str | None:
    """The column by which the sensor's other records name a connection."""
    name = _IDS.get(flows.origin.format)
    return name if any(column.name == name for column in flows.columns) else None


def mixes_records(flows: Flows) -> bool:
    """Whether the files of the flows hold other records too, as eve.json does."""
    return any(repair.kind == NOT_A_FLOW for repair in flows.origin.repairs)


def _search(flows: Flows, wanted: str, progress: Progress) -> Iterator[RelatedRecord]:
    only_flows = () if mixes_records(flows) else flows.origin.files
    passed = {PurePath(name).name for name in only_flows}
    paths = list(flows.origin.stamps)
    for done, path in enumerate(paths):
        with suppress(InputError), naming_os_errors(), ExitStack() as stack:
            for source in sources_in(File(Path(path), path), stack):
                if PurePath(source.name).name in passed:
                    continue
                with suppress(InputError):
                    for lines in _pieces(source):
                        progress("Searching the logs", done, len(paths))
                        yield from _records(source, _holding(lines, wanted), wanted)


def _pieces(source: Source) -> Iterator[Lines]:
    if encoding := text.encoding_of(source.head(HEAD_BYTES)):
        with source.open() as stream:
            yield from text.pieces(stream, encoding, PIECE_BYTES, source.name)


def _holding(lines: Lines, wanted: str) -> list[Lines]:
    """Each line in which the text stands, wherever that is."""
    found = [one.start() for one in re.finditer(re.escape(wanted.encode()), lines.data)]
    places = np.unique(np.searchsorted(lines.ends, found)).tolist()
    return [lines.run(place, place + 1) for place in places]


def _records(source: Source, lines: list[Lines], wanted: str) -> Iterator[RelatedRecord]:
    table = None
    for line in lines:
        if record := read_record(line.texts()[0]):
            envelope = next((path[:-1] for path in record if path[-1] == "flow_id"), ())
            prefix = "".join(f"{name}." for name in envelope)
            cells = {".".join(p).removeprefix(prefix): as_text(v) for p, v in record.items()}
            log = cells.get("event_type") or cells.get("_path") or log_name(source)
        else:
            table = table or open_reader(source, Profiles(()))
            if not isinstance(table, ZeekTable):
                return
            columns = table.parse(line, RepairLog(source.name)).columns
            cells = {name: column[0].as_py() for name, column in columns.items() if len(column)}
            log = log_name(source, table.directives)
        fields = {name: cell for name, cell in cells.items() if cell}
        is_flow = "conn_state" in fields or "flow.end" in fields or log == "netflow"
        if not is_flow and any(wanted in fields.get(name, "").split(",") for name in _ID_FIELDS):
            yield RelatedRecord(log, source.name, int(line.numbers[0]), fields)
