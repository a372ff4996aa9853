"""Parquet, and Arrow as a file (Feather) or a stream."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc

from hettui.readers import limits
from hettui.readers.formats.reader import FileStart, TableReader
from hettui.readers.io.sources import Source, damaged
from hettui.readers.profiles.layout import layout_of
from hettui.readers.values.typed import flat_names, rows_per_piece

_PARQUET = b"PAR1"
_ARROW_FILE = b"ARROW1"
_ARROW_STREAM = b"\xff\xff\xff\xff"
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


class Columnar(TableReader):
    """A Parquet or Arrow file."""

    def __init__(self, head: FileStart, magic: bytes) -> None:
        self.source = head.source
        self.magic = magic
        with _opened(self.source, magic) as (schema, _):
            names = flat_names(schema)
        format = "Parquet" if magic == _PARQUET else "Arrow"
        super().__init__(self.source.name, format, names, head.profiles)
        if (layout := layout_of(schema, self.name)) and not head.profiles.chosen:
            self.format = layout.format
            self.profile = layout.profile
            self.kinds = {column.name: column.kind for column in layout.columns}

    def pieces(self) -> Iterator[tuple[int, pa.Table]]:
        start = 0
        step = rows_per_piece(len(self.names))
        unpacked = 0
        with _opened(self.source, self.magic) as (_, batches):
            for table in _gathered(batches, step):
                table.validate(full=True)
                unpacked += sum(_least_bytes(c) for one in table.columns for c in one.chunks)
                limits.check_unpacked(unpacked, self.source.size, self.name)
                yield start, table
                start += table.num_rows


def recognise(head: FileStart) -> Columnar | None:
    """A reader for a Parquet or Arrow file."""
    for magic in (_PARQUET, _ARROW_FILE, _ARROW_STREAM):
        if head.data.startswith(magic) and b"\0" in head.data:
            return Columnar(head, magic)
    return None


@contextmanager
def _opened(source: Source, magic: bytes) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    with source.on_disk() as path, path.open("rb") as file:
        try:
            if magic == _PARQUET:
                import pyarrow.parquet

                plain = pyarrow.parquet.ParquetFile(file)
                schema = plain.schema_arrow
                groups = range(plain.num_row_groups)
                unpacked = sum(plain.metadata.row_group(n).total_byte_size for n in groups)
                limits.check_unpacked(unpacked, source.size, source.name)
                # As dictionaries, so that their size is known before they are spelled out.
                texts = [c.path for c in plain.schema if c.physical_type == "BYTE_ARRAY"]
                parquet = pyarrow.parquet.ParquetFile(
                    file, read_dictionary=texts, page_checksum_verification=True
                )
                yield schema, parquet.iter_batches(rows_per_piece(len(schema)))
            elif magic == _ARROW_FILE:
                stored = pa.ipc.open_file(file)
                yield stored.schema, map(stored.get_batch, range(stored.num_record_batches))
            else:
                stream = pa.ipc.open_stream(file)
                yield stream.schema, iter(stream)
        except (pa.ArrowException, OSError, ValueError, MemoryError) as error:
            raise damaged(source.name, error) from error


def _gathered(batches: Iterator[pa.RecordBatch], step: int) -> Iterator[pa.Table]:
    """Tables of about `step` rows, however the file was cut into batches."""
    waiting = []
    rows = 0
    for batch in batches:
        for start in range(0, batch.num_rows, step):
            waiting.append(batch.slice(start, step))
            rows += waiting[-1].num_rows
            if rows >= step:
                yield pa.Table.from_batches(waiting)
                waiting = []
                rows = 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _least_bytes(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type) and cells.type.value_type in _TEXT_TYPES:
        return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)
    return len(cells)
