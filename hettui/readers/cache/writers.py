"""Where batches go while a dataset is being read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import xxhash

from hettui.flows.arrow_directory import SUFFIX, ArrowDirectory, as_file


class CacheWriter(Protocol):
    """Takes a dataset's batches by name, from any thread."""

    def put(self, name: str, batch: pa.RecordBatch) -> None:
        """Keep `batch` under `name`."""

    def clear(self) -> None:
        """Forget every batch, to read the input again."""

    def batches(self) -> Mapping[str, pa.RecordBatch]:
        """What has been put so far."""

    def numbered(self, kind: str, count: int) -> list[pa.RecordBatch]:
        """The batches `KIND-0`, `KIND-1` and so on."""
        batches = self.batches()
        return [batches[f"{kind}-{number}"] for number in range(count)]


class MemoryWriter(CacheWriter):
    """Keeps the batches in memory."""

    def __init__(self) -> None:
        self._batches: dict[str, pa.RecordBatch] = {}

    def put(self, name: str, batch: pa.RecordBatch) -> None:
        self._batches[name] = batch

    def clear(self) -> None:
        self._batches.clear()

    def batches(self) -> Mapping[str, pa.RecordBatch]:
        return self._batches


class FolderWriter(CacheWriter):
    """Writes each batch as an Arrow file, and notes its checksum."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.checksums: dict[str, int] = {}

    def put(self, name: str, batch: pa.RecordBatch) -> None:
        content = as_file(batch)
        (self.folder / f"{name}{SUFFIX}").write_bytes(content)
        self.checksums[name] = checksum(content)

    def clear(self) -> None:
        while self.checksums:
            (self.folder / f"{self.checksums.popitem()[0]}{SUFFIX}").unlink()

    def batches(self) -> ArrowDirectory:
        return ArrowDirectory(self.folder)


def checksum(content: pa.Buffer | bytes) -> int:
    """XXH3, which is as fast as reading from memory."""
    return xxhash.xxh3_64_intdigest(content)
