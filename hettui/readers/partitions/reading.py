"""Flows straight over partitions, with no cache: whoever reads a block opens its files."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from hettui.core.arrays import EXACT_FLOATS
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.runners import Runner
from hettui.flows.labels import Classes
from hettui.flows.origin import Origin
from hettui.flows.store import FILE, LINE, RAW_LABEL, Store
from hettui.flows.table import Flows
from hettui.readers.assembly.coding import code_batches
from hettui.readers.io.files import File, list_files, naming_os_errors, stamps_of
from hettui.readers.partitions.names import check_complete
from hettui.readers.profiles.layout import Layout, layout_of, stored_reasons

_BLOCK_CELLS = 6_500_000
_KEPT_GROUPS = 8


class RowGroup(NamedTuple):
    """A Parquet row group, which is one part of the store."""

    path: Path
    number: int
    first_row: int
    rows: int
    distinct: dict[str, int]
    """How many distinct texts each coded column has."""
    wide: frozenset[str]
    """The columns with an integer beyond 2**53."""


class ParquetParts:
    """A store's parts in Parquet files. Cells are read when asked for, and a few are kept."""

    in_memory = False

    def __init__(self, groups: Sequence[RowGroup], layout: Layout) -> None:
        self.groups = groups
        self.layout = layout
        self._file = lru_cache(4)(_open)
        self._column = lru_cache(_KEPT_GROUPS * len(layout.columns))(self._read)
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ParquetParts, (self.groups, self.layout)

    @property
    def is_reachable(self) -> bool:
        """Whether this process sees the files."""
        return self.groups[0].path.exists()

    def cells(self, part: int, name: str) -> pa.Array:
        """One column of one row group."""
        if name == FILE:
            raise KeyError(name)
        return self._column(part, self.layout.label if name == RAW_LABEL else name)

    def is_wide(self, name: str) -> bool:
        """Whether the column has an integer beyond 2**53."""
        return any(name in group.wide for group in self.groups)

    def _read(self, part: int, name: str) -> pa.Array:
        group = self.groups[part]
        if name == LINE:
            return pa.array(np.arange(group.rows) + group.first_row + 1)
        with self._turn, _reading(group.path):
            cells = _column(self._file(group.path), group.number, name)
        coded = name in group.distinct
        if coded:
            cells = _as_dictionary(cells)
        if len(cells) != group.rows or (coded and len(cells.dictionary) != group.distinct[name]):
            fix = "Run again, with the same files for every worker"
            raise InputError("has changed since it was opened", fix, str(group.path))
        return cells.fill_null("") if cells.type == pa.string() else cells


def open_partitions(paths: Sequence[Path], runner: Runner, progress: Progress) -> Flows | None:
    """None unless every file is a partition from `convert`, and all have the same columns."""
    with naming_os_errors():
        files = list_files(paths)
        check_complete(files)
        stamps = stamps_of(files)
    layout = _first_layout(files)
    if layout is None:
        return None
    places = [file.path.resolve() for file in files]
    indexed = list(runner.run(_index, [(place, layout) for place in places], "Indexing", progress))
    if not all(indexed):
        return None
    groups, dictionaries = zip(*chain.from_iterable(indexed), strict=True)
    codes = dict(code_batches(dictionaries, _coded(layout), None, set()))
    sizes = [group.rows for group in groups]
    store = Store(codes, sizes, _coded(layout), ParquetParts(groups, layout))
    partition_rows = max(group.first_row + group.rows for group in groups)
    names = tuple(file.name for file in files)
    reasons = stored_reasons(column.name for column in layout.columns)
    return Flows(
        store=store,
        columns=layout.columns,
        classes=Classes.from_names(store.values(RAW_LABEL).to_pylist() if layout.label else []),
        origin=Origin(layout.format, names, stamps, layout.label, reasons=reasons),
        part_files=tuple(file for file, found in enumerate(indexed) for _ in found),
        runner=replace(runner, block_rows=min(partition_rows, _BLOCK_CELLS // len(layout.columns))),
    )


def _first_layout(files: Sequence[File]) -> Layout | None:
    if any(file.is_stream or file.path.suffix != ".parquet" for file in files):
        return None
    with _reading(files[0].path):
        return layout_of(pyarrow.parquet.read_schema(files[0].path), files[0].name)


def _index(path: Path, layout: Layout) -> list[tuple[RowGroup, pa.RecordBatch]]:
    """Each row group, and its distinct texts as the dictionaries of a batch of no rows."""
    with _reading(path), _open(path) as file:
        if layout_of(file.schema_arrow, str(path)) != layout:
            return []
        found = []
        first_row = 0
        for number in range(file.num_row_groups):
            texts = {
                name: _as_dictionary(_column(file, number, name)).dictionary
                for name in _coded(layout)
                if name != RAW_LABEL
            }
            texts |= {RAW_LABEL: texts[layout.label]} if layout.label else {}
            no_rows = pa.array([], pa.int32())
            batch = {
                name: pa.DictionaryArray.from_arrays(no_rows, one) for name, one in texts.items()
            }
            metadata = file.metadata.row_group(number)
            distinct = {name: len(one) for name, one in texts.items()}
            wide = _wide_columns(metadata, file.schema_arrow)
            group = RowGroup(path, number, first_row, metadata.num_rows, distinct, wide)
            found.append((group, pa.record_batch(batch)))
            first_row += group.rows
        return found


def _wide_columns(metadata: pyarrow.parquet.RowGroupMetaData, schema: pa.Schema) -> frozenset[str]:
    wide = set()
    for number, field in enumerate(schema):
        if pa.types.is_integer(field.type) or pa.types.is_decimal(field.type):
            known = metadata.column(number).statistics
            if known is None or (known.has_min_max and max(-known.min, known.max) > EXACT_FLOATS):
                wide.add(field.name)
    return frozenset(wide)


def _coded(layout: Layout) -> list[str]:
    return [c.name for c in layout.columns if c.is_coded] + [RAW_LABEL] * bool(layout.label)


def _open(path: Path) -> pyarrow.parquet.ParquetFile:
    return pyarrow.parquet.ParquetFile(path, page_checksum_verification=True)


def _column(file: pyarrow.parquet.ParquetFile, group: int, name: str) -> pa.Array:
    return file.read_row_group(group, [name], use_threads=False)[name].combine_chunks()


def _as_dictionary(texts: pa.Array) -> pa.Array:
    return texts.fill_null("").dictionary_encode()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        fix = "Every worker must find it, whole, at this path"
        raise InputError(
            f"cannot be read ({str(error).splitlines()[0]})", fix, str(path)
        ) from error
