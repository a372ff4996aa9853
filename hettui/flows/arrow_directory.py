"""A folder of uncompressed Arrow files, mapped into memory and looked up by name."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

SUFFIX = ".arrow"


class ArrowDirectory(Mapping[str, pa.RecordBatch]):
    """Maps every file at once, so that it outlives the folder.

    It pickles as its path, or as its batches once the folder is gone.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.buffers = {path.stem: _mapped(path) for path in folder.glob(f"*{SUFFIX}")}

    def __getitem__(self, name: str) -> pa.RecordBatch:
        return pa.ipc.open_file(self.buffers[name]).get_batch(0)

    def __contains__(self, name: object) -> bool:
        return name in self.buffers

    def __iter__(self) -> Iterator[str]:
        return iter(self.buffers)

    def __len__(self) -> int:
        return len(self.buffers)

    def __reduce__(self) -> tuple[Any, ...]:
        return (ArrowDirectory, (self.folder,)) if self.folder.exists() else (dict, (dict(self),))


def _mapped(path: Path) -> pa.Buffer:
    with pa.memory_map(str(path)) as file:
        return file.read_buffer()


def as_file(batch: pa.RecordBatch) -> pa.Buffer:
    """The bytes that an `ArrowDirectory` reads `batch` back from."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()
