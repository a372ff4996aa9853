"""Flows straight over partitions, with no cache: whoever reads a block opens its files."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.runners import Runner
from hettui.flows.labels import Classes
from hettui.flows.origin import Origin
from hettui.flows.store import LINE, RAW_LABEL, Store
from hettui.flows.table import Flows
from hettui.readers.assembly.coding import code_batches
from hettui.readers.io.files import File, list_files, stamps_of
from hettui.readers.partitions.layout import Layout, layout_of
from hettui.readers.partitions.names import check_complete
from hettui.readers.reading import naming_os_errors

_BLOCK_CELLS = 6_500_000
_KEPT_GROUPS = 8


class Group(NamedTuple):
    """A Parquet row group, which is one part of the store."""

    file: int
    number: int
    first_row: int
    rows: int


class PartitionStore(Store):
    """`batches` holds only the text codes. Cells are read when asked for, and a few are kept."""

    kept_views = 0

    def __init__(
        self,
        batches: Mapping[str, pa.RecordBatch],
        paths: Sequence[Path],
        groups: Sequence[Group],
        layout: Layout,
    ) -> None:
        super().__init__(batches, [group.rows for group in groups], _coded(layout))
        self.paths = paths
        self.groups = groups
        self.layout = layout
        self._file = lru_cache(4)(_open)
        self._column = lru_cache(_KEPT_GROUPS * len(layout.columns))(self._read)
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return PartitionStore, (self.batches, self.paths, self.groups, self.layout)

    @property
    def is_reachable(self) -> bool:
        return self.paths[0].exists()

    def _cells(self, part: int, name: str) -> pa.Array:
        group = self.groups[part]
        cells = self._column(group, self.layout.label if name == RAW_LABEL else name)
        # Kernels read these cells by their indexed sizes, and check no bounds.
        other_texts = name in self.coded and len(cells.dictionary) != len(self.lookup(name)[part])
        if len(cells) != group.rows or other_texts:
            fix = "Run again, with the same files for every worker"
            raise InputError("has changed since it was opened", fix, str(self.paths[group.file]))
        return cells

    def _read(self, group: Group, name: str) -> pa.Array:
        if name == LINE:
            return pa.array(np.arange(group.rows) + group.first_row + 1)
        path = self.paths[group.file]
        with self._turn, _reading(path):
            cells = _column(self._file(path), group.number, name)
        if name in self.coded:
            return _as_dictionary(cells)
        return cells.fill_null("") if cells.type == pa.string() else _with_nan(cells)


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
    groups = []
    dictionaries = []
    for file, found in enumerate(indexed):
        firsts = np.cumsum([0, *(rows for rows, _ in found)]).tolist()
        groups += [Group(file, n, firsts[n], rows) for n, (rows, _) in enumerate(found)]
        dictionaries += [texts for _, texts in found]
    codes = dict(code_batches(dictionaries, _coded(layout), None, set()))
    store = PartitionStore(codes, places, groups, layout)
    partition_rows = max(group.first_row + group.rows for group in groups)
    return Flows(
        store=store,
        columns=layout.columns,
        classes=Classes.from_names(store.values(RAW_LABEL).to_pylist() if layout.label else []),
        origin=Origin(layout.format, tuple(file.name for file in files), stamps, layout.label),
        part_files=tuple(group.file for group in groups),
        runner=replace(runner, block_rows=min(partition_rows, _BLOCK_CELLS // len(layout.columns))),
    )


def _first_layout(files: Sequence[File]) -> Layout | None:
    if any(file.is_stream or file.path.suffix != ".parquet" for file in files):
        return None
    with _reading(files[0].path):
        return layout_of(pyarrow.parquet.read_schema(files[0].path), files[0].name)


def _index(path: Path, layout: Layout) -> list[tuple[int, pa.RecordBatch]]:
    """Each row group's size, and its distinct texts as the dictionaries of a batch of no rows."""
    with _reading(path), _open(path) as file:
        if layout_of(file.schema_arrow, str(path)) != layout:
            return []
        found = []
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
            found.append((file.metadata.row_group(number).num_rows, pa.record_batch(batch)))
        return found


def _coded(layout: Layout) -> list[str]:
    return [c.name for c in layout.columns if c.is_coded] + [RAW_LABEL] * bool(layout.label)


def _open(path: Path) -> pyarrow.parquet.ParquetFile:
    return pyarrow.parquet.ParquetFile(path, page_checksum_verification=True)


def _column(file: pyarrow.parquet.ParquetFile, group: int, name: str) -> pa.Array:
    return file.read_row_group(group, [name], use_threads=False)[name].combine_chunks()


def _as_dictionary(texts: pa.Array) -> pa.Array:
    return texts.fill_null("").dictionary_encode()


def _with_nan(numbers: pa.Array) -> pa.Array:
    return numbers.cast(pa.float64()).fill_null(np.nan) if numbers.null_count else numbers


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        fix = "Every worker must find it, whole, at this path"
        raise InputError(
            f"cannot be read ({str(error).splitlines()[0]})", fix, str(path)
        ) from error
