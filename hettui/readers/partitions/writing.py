"""Flows to a folder of Parquet files, in analysis order. They appear together or not at all."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from hettui.core.errors import InputError
from hettui.core.interrupts import uninterrupted
from hettui.core.progress import Progress, silent
from hettui.core.runners import LOCAL, Runner
from hettui.core.saving import check_target, check_writable, naming_write_errors
from hettui.core.scratch import remove_abandoned, scratch_folder
from hettui.flows.columns import Column, Kind
from hettui.flows.store import Store
from hettui.flows.table import ALL, Flows
from hettui.readers.partitions.layout import Layout
from hettui.readers.partitions.names import MOST_FILES, partition_names
from hettui.readers.partitions.settings import ConvertSettings

_ROW_GROUP = 32_768  # the least that a worker must read to get a margin
_GROUP_CELLS = 4_000_000


def write_partitions(
    flows: Flows, folder: Path, settings: ConvertSettings, progress: Progress = silent
) -> list[Path]:
    """Write `flows` to a new or empty folder, which stays the same folder, and list the files."""
    check_folder(folder)
    flows.require_features()
    spans = Runner(block_rows=settings.partition_rows).blocks(len(flows), 1)
    if len(spans) > MOST_FILES:
        raise InputError(f"that would be over {MOST_FILES:,} files", "Raise --partition-rows")
    names = partition_names(len(spans))
    schema = _schema(flows)
    place = Path(os.path.realpath(folder))
    exists = place.exists()
    with naming_write_errors(folder), scratch_folder(place if exists else place.parent) as scratch:
        draft = scratch / "partitions"
        draft.mkdir()
        jobs = [
            (flows, rows, schema, draft / name) for rows, name in zip(spans, names, strict=True)
        ]
        list(LOCAL.run(_write_partition, jobs, "Writing partitions", progress))
        if place.exists():
            _require_empty(folder, but=scratch.name)
            with uninterrupted():
                for name in names:
                    (draft / name).rename(place / name)
        else:
            draft.rename(place)
    return [folder / name for name in names]


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot take partitions. Call it before long work, to fail early."""
    with naming_write_errors(folder):
        if not folder.exists():
            check_target(folder)
            return
        remove_abandoned(folder)
        _require_empty(folder)
        check_writable(folder)


def _require_empty(folder: Path, but: str = "") -> None:
    if not folder.is_dir() or any(path.name != but for path in folder.iterdir()):
        raise InputError("already exists", "Name a new or empty folder", str(folder))


def _schema(flows: Flows) -> pa.Schema:
    everywhere = flows.store.pieces(ALL)

    def arrow_type(column: Column) -> pa.DataType:
        if column.kind is Kind.TEXT:
            return pa.string()
        # Only the cache's own store knows, without reading them, that numbers are whole.
        known = type(flows.store) is Store
        whole = known and not flows.store.may_lack_numbers(column.name, everywhere)
        return pa.int64() if whole else pa.float64()

    # What is no feature here must not become one when it is read back.
    features = set(flows.features)
    plain = [Column(**vars(column)) for column in flows.columns]
    columns = tuple(column for column in plain if column.name in features or not column.is_feature)
    layout = Layout(flows.origin.format, columns, flows.origin.label)
    return pa.schema([(c.name, arrow_type(c)) for c in columns], layout.as_metadata())


def _write_partition(flows: Flows, rows: slice, schema: pa.Schema, path: Path) -> None:
    step = min(_ROW_GROUP, _GROUP_CELLS // len(schema))
    texts, wholes, floats = (
        [field.name for field in schema if field.type == type_]
        for type_ in (pa.string(), pa.int64(), pa.float64())
    )
    with pyarrow.parquet.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=texts,
        column_encoding=dict.fromkeys(wholes, "DELTA_BINARY_PACKED"),  # zstd is slow on plain ones
        write_statistics=wholes + floats,
        write_page_checksum=True,
    ) as writer:
        for start in range(rows.start, rows.stop, step):
            group = slice(start, min(start + step, rows.stop))
            writer.write_batch(pa.record_batch([_cells(flows, group, f) for f in schema], schema))


def _cells(flows: Flows, rows: slice, field: pa.Field) -> pa.Array:
    column = flows.column(field.name)
    if column.name == flows.origin.label:
        return pa.array(flows.classes.names).take(flows.labels(rows))
    if column.is_coded:
        texts = flows.values(column.name).take(flows.codes(rows, column.name))
        blank = pc.equal(texts, "")
        return pc.if_else(blank, None, texts) if blank.true_count else texts
    if column.kind is Kind.TEXT:
        return pa.array(flows.frame(rows, [column.name])[column.name], pa.string())
    numbers = flows.read(rows, [column.name], raw=True)[0]
    whole = field.type == pa.int64()
    return pa.array(numbers.astype("int64") if whole else numbers, from_pandas=True)
