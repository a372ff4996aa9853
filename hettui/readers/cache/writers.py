"""Where batches go while a dataset is being read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import xxhash

from hettui.flows.arrow_directory import SUFFIX, ArrowDirectory, as_file


class CacheWriter(Protocol):
    def put(self, name: str, batch: pa.RecordBatch) -> None: ...

    def clear(self) -> None: ...

    def shelf(self) -> Mapping[str, pa.RecordBatch]: ...


class MemoryDraft:
    def __init__(self) -> None:
        self.batches: dict[str, pa.RecordBatch] = {}

    def put(self, name: str, batch: pa.RecordBatch) -> None:
        self.batches[name] = batch

    def clear(self) -> None:
        self.batches.clear()

    def shelf(self) -> Mapping[str, pa.RecordBatch]:
        return self.batches


class FolderDraft:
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

    def shelf(self) -> ArrowDirectory:
        return ArrowDirectory(self.folder)


def checksum(content: pa.Buffer | bytes) -> int:
    return xxhash.xxh3_64_intdigest(content)
