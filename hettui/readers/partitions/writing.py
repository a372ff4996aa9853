"""Flows to a folder of Parquet files, in analysis order. They appear together or not at all."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from hettui.core.arrays import slices
from hettui.core.errors import InputError
from hettui.core.interrupts import uninterrupted
from hettui.core.progress import Progress, silent
from hettui.core.runners import LOCAL
from hettui.core.saving import check_target, check_writable, naming_write_errors
from hettui.core.scratch import remove_abandoned, scratch_folder
from hettui.flows.columns import Column, Kind
from hettui.flows.table import Flows
from hettui.readers.partitions.names import MOST_FILES, partition_names
from hettui.readers.partitions.settings import ConvertSettings
from hettui.readers.profiles.layout import Layout

_ROW_GROUP = 32_768  # the least that a worker must read to get a margin
_GROUP_CELLS = 4_000_000


def write_partitions(
    flows: Flows, folder: Path, settings: ConvertSettings, progress: Progress = silent
) -> list[Path]:
    """Write `flows` to a new or empty folder, which stays the same folder, and list the files."""
    check_folder(folder)
    flows.require_features()
    spans = slices(len(flows), settings.partition_rows)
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
    def arrow_type(column: Column) -> pa.DataType:
        """The stream's type, but times stay seconds, which a timestamp would round."""
        return pa.string() if column.kind is Kind.TEXT else flows.store.number_type(column.name)

    # What is no feature here must not become one when it is read back.
    features = set(flows.features)
    columns = tuple(c for c in flows.columns if c.name in features or not c.is_feature)
    layout = Layout(flows.origin.format, columns, flows.origin.label)
    return pa.schema([(c.name, arrow_type(c)) for c in columns], layout.as_metadata())


def _write_partition(flows: Flows, rows: slice, schema: pa.Schema, path: Path) -> None:
    step = min(_ROW_GROUP, _GROUP_CELLS // len(schema))
    texts = [field.name for field in schema if field.type == pa.string()]
    numbers = [field.name for field in schema if field.type != pa.string()]
    wholes = [field.name for field in schema if pa.types.is_integer(field.type)]
    with pyarrow.parquet.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=texts,
        column_encoding=dict.fromkeys(wholes, "DELTA_BINARY_PACKED"),  # zstd is slow on plain ones
        write_statistics=numbers,
        write_page_checksum=True,
    ) as writer:
        for start in range(rows.start, rows.stop, step):
            group = slice(start, min(start + step, rows.stop))
            writer.write_batch(_batch(flows, group, schema))


def _batch(flows: Flows, rows: slice, schema: pa.Schema) -> pa.RecordBatch:
    """The rows as the stream gives them, with the classes in place of the label's spellings."""
    arrays = flows.batch(rows, schema).columns
    if flows.origin.label:
        classes = pa.array(flows.classes.names).take(flows.labels(rows))
        arrays[schema.get_field_index(flows.origin.label)] = classes
    return pa.record_batch(arrays, schema=schema)
