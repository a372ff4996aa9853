"""Facts to columns: each connection's domain, login and alert, stored beside its part."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.store import Store
from hettui.flows.table import Flows
from hettui.readers.assembly.coding import code_batches
from hettui.readers.assembly.database import spilling_database
from hettui.readers.cache.writers import CacheWriter
from hettui.readers.context.facts import NO_FACTS, batches_of, facts_on
from hettui.readers.context.related import id_column, mixes_records
from hettui.readers.formats.reader import Reader, TextReader
from hettui.readers.repairs import RepairLog, merged
from hettui.readers.values.cells import encode
from hettui.readers.values.numbers import narrowest

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_COLUMNS = (
    Column("domain", Kind.TEXT, Role.DOMAIN),
    Column("login", Kind.TEXT, Role.LOGIN),
    Column("login_attempts", Kind.NUMBER, Role.LOGIN_ATTEMPTS),
    Column("alert", Kind.TEXT, Role.ALERT),
)
_ENDS = pa.schema(
    {
        "part": pa.int32(),
        "place": pa.int32(),
        "id": pa.string(),
        "address": pa.string(),
        "time": pa.float64(),
    }
)
# One step a statement, so that each has all the memory. Names break ties, to give one result.
_STEPS = (
    """CREATE TABLE names AS
    SELECT id, domain FROM told WHERE domain IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY is_server_name DESC, time, domain) = 1""",
    """CREATE TABLE logins AS
    SELECT id, bool_or(success) AS success, max(attempts) AS attempts FROM told
    WHERE success IS NOT NULL OR attempts IS NOT NULL GROUP BY id""",
    """CREATE TABLE alerts AS
    SELECT id, signature FROM told WHERE signature IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY severity, time, signature) = 1""",
    """CREATE TABLE named AS
    SELECT part, place, domain FROM ends JOIN names USING (id) ORDER BY part""",
    # An as-of join sorts both sides, which is several times quicker by numbers than by text.
    """CREATE TABLE addresses AS
    SELECT address, row_number() OVER () AS code
    FROM (SELECT DISTINCT address FROM ends) SEMI JOIN answers USING (address)""",
    """CREATE TABLE latest AS
    SELECT code, time, min(domain) AS domain FROM answers JOIN addresses USING (address)
    WHERE time IS NOT NULL GROUP BY code, time""",
    """CREATE TABLE unnamed AS
    SELECT part, place, code, time
    FROM ends JOIN addresses USING (address) ANTI JOIN named USING (part, place)
    WHERE time IS NOT NULL""",
    """CREATE TABLE resolved AS
    SELECT part, place, domain FROM unnamed ASOF JOIN latest USING (code, time) ORDER BY part""",
    """CREATE TABLE logged AS
    SELECT part, place, attempts AS login_attempts,
        CASE success WHEN true THEN 'success' WHEN false THEN 'failure' END AS login
    FROM ends JOIN logins USING (id) ORDER BY part""",
    """CREATE TABLE alerted AS
    SELECT part, place, signature AS alert FROM ends JOIN alerts USING (id) ORDER BY part""",
)
_SOURCES = {
    "domain": ("resolved", "named"),
    "login": ("logged",),
    "login_attempts": ("logged",),
    "alert": ("alerted",),
}
"""The tables that fill each column. No flow is in two of them."""


def with_context(
    flows: Flows,
    readers: Sequence[Reader],
    side_logs: Sequence[TextReader],
    writer: CacheWriter,
    progress: Progress,
) -> Flows:
    """The flows just written to `writer`, with each column of context that some flow has."""
    own = [one for one in readers if isinstance(one, TextReader) and mixes_records(flows)]
    logs = [*own, *side_logs]
    identifier = id_column(flows)
    if not logs or not identifier:
        return flows
    log = RepairLog(logs[0].name)
    with spilling_database() as db:
        for name, empty in NO_FACTS._asdict().items():
            db.register("facts", empty).execute(f"CREATE TABLE {name} AS FROM facts")
        for facts in LOCAL.stream(facts_on, _jobs(logs, log, progress)):
            for name, table in facts._asdict().items():
                if len(table):
                    db.register("facts", table).execute(f"INSERT INTO {name} FROM facts")
        ends = pa.RecordBatchReader.from_batches(_ENDS, _ends(flows, identifier))
        db.register("stream", ends).execute("CREATE TABLE ends AS FROM stream")
        for done, step in enumerate(_STEPS):
            progress("Joining context", done, len(_STEPS))
            db.execute(step)
        taken = {column.name.casefold() for column in flows.columns}
        columns = [c for c in _COLUMNS if c.name not in taken and _is_filled(db, c.name)]
        for part, size in enumerate(flows.store.sizes if columns else ()):
            arrays = {column.name: _cells(db, column, part, size) for column in columns}
            writer.put(f"context-{part}", pa.record_batch(arrays))
    origin = replace(flows.origin, repairs=merged([*flows.origin.repairs, *log.repairs]))
    store = _extended(flows.store, columns, writer) if columns else flows.store
    return replace(flows, store=store, columns=(*flows.columns, *columns), origin=origin)


def _jobs(
    logs: Sequence[TextReader], log: RepairLog, progress: Progress
) -> Iterator[tuple[Any, ...]]:
    for place, lines in batches_of(logs, log):
        progress("Reading context", place, len(logs))
        yield logs[place], lines, log


def _ends(flows: Flows, identifier: str) -> Iterator[pa.RecordBatch]:
    """What the joins need of each connection."""
    columns = (flows.with_role(Role.DESTINATION), flows.with_role(Role.TIME))
    names = [identifier, *(column and column.name for column in columns)]
    for part, size in enumerate(flows.store.sizes):
        cells = [flows.store.parts.cells(part, name) if name else pa.nulls(size) for name in names]
        times = pa.array(cells[2].to_numpy(zero_copy_only=False), from_pandas=True)
        arrays = [np.full(size, part), np.arange(size), cells[0], cells[1], times]
        yield pa.record_batch(arrays, _ENDS.names).cast(_ENDS)


def _is_filled(db: "DuckDBPyConnection", name: str) -> bool:
    queries = (f"FROM {table} WHERE {name} IS NOT NULL LIMIT 1" for table in _SOURCES[name])
    return any(db.execute(query).fetchall() for query in queries)


def _cells(db: "DuckDBPyConnection", column: Column, part: int, size: int) -> pa.Array:
    selects = (f"SELECT place, {column.name} FROM {table}" for table in _SOURCES[column.name])
    found = pa.concat_tables(pa.table(db.sql(f"{one} WHERE part = {part}")) for one in selects)
    sources = np.full(size, -1)
    sources[found["place"].to_numpy()] = np.arange(len(found))
    cells = found[column.name].combine_chunks().take(pa.array(sources, mask=sources < 0))
    if column.is_coded:
        return encode(cells)
    return pa.array(narrowest(cells.to_numpy(zero_copy_only=False)))


def _extended(store: Store, columns: Sequence[Column], writer: CacheWriter) -> Store:
    parts = writer.numbered("context", len(store.sizes))
    coded = [column.name for column in columns if column.is_coded]
    for name, batch in code_batches(parts, coded, store.order, set(), len(store.coded)):
        if name not in store.batches:
            writer.put(name, batch)
    return Store(writer.batches(), store.sizes, [*store.coded, *coded])
