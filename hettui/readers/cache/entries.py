"""Parsed datasets, kept as folders of Arrow files with a manifest."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, astuple, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from hettui.core.runners import LOCAL
from hettui.core.scratch import signed
from hettui.flows.arrow_directory import ArrowDirectory
from hettui.flows.columns import Column
from hettui.flows.labels import Classes
from hettui.flows.origin import Origin, Repair
from hettui.flows.store import Store
from hettui.flows.table import Flows
from hettui.readers.cache.space import MANIFEST, entries_folder, read_manifest, remove_entry, trim
from hettui.readers.cache.writers import FolderWriter, checksum
from hettui.readers.io.files import File
from hettui.readers.options import ReadOptions
from hettui.version import VERSION

_EDGE_BYTES = 1 << 16


def entry_for(files: Sequence[File], options: ReadOptions, profiles: Sequence[Path]) -> Path:
    """The folder for these files as they are now, read in this way by this code."""
    facts = [
        VERSION,
        os.geteuid(),
        _code_stamps(),
        options.arguments(),
        [path.read_bytes() for path in profiles],
        [(file.name, file.depth, _fingerprint(file.real)) for file in files],
    ]
    return entries_folder() / signed(xxhash.xxh3_128_hexdigest(ascii(facts).encode()))


def open_entry(entry: Path) -> Flows | None:
    """The dataset in `entry`. If that is damaged it is removed, to be built again."""
    manifest = read_manifest(entry)
    if manifest:
        with suppress(OSError, ValueError):
            directory = ArrowDirectory(entry)
            sums = LOCAL.stream(checksum, [(buffer,) for buffer in directory.buffers.values()])
            if dict(zip(directory.buffers, sums, strict=True)) == manifest["checksums"]:
                with suppress(OSError):
                    os.utime(entry)
                return _flows(manifest, directory)
    remove_entry(entry)
    return None


def keep(flows: Flows, writer: FolderWriter, entry: Path) -> Flows:
    """Make what was written the entry, in one step, unless another process has done the same."""
    text = json.dumps(_manifest(flows, writer)).encode()
    store = flows.store
    with suppress(OSError):
        (writer.folder / MANIFEST).write_bytes(b"%d\n%s" % (checksum(text), text))
        writer.folder.rename(entry)
        flows = replace(flows, store=Store(ArrowDirectory(entry), store.sizes, list(store.coded)))
    trim(entry)
    return flows


@cache
def _code_stamps() -> list[int]:
    """When the readers' files changed. Asked once, as a process keeps the code it began with."""
    package = Path(__file__).parents[1]
    files = [*package.rglob("*.py"), *package.rglob("*.toml")]
    return [path.stat().st_mtime_ns for path in sorted(files)]


def _fingerprint(path: Path) -> tuple[Any, ...]:
    with path.open("rb") as file:
        stat = os.fstat(file.fileno())
        head = file.read(_EDGE_BYTES)
        file.seek(max(stat.st_size - _EDGE_BYTES, 0))
        edges = checksum(head + file.read(_EDGE_BYTES))
    return str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, edges


def _manifest(flows: Flows, writer: FolderWriter) -> dict[str, Any]:
    return {
        "checksums": writer.checksums,
        "sizes": flows.store.sizes,
        "coded": list(flows.store.coded),
        "columns": [astuple(column) for column in flows.columns],
        "classes": flows.classes.names,
        "of_raw": flows.classes.of_raw.tolist(),
        "origin": asdict(flows.origin),
        "paths": list(flows.origin.stamps),
        "part_files": flows.part_files,
    }


def _flows(manifest: dict[str, Any], directory: ArrowDirectory) -> Flows:
    origin: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in manifest["origin"].items()
    }
    origin["repairs"] = tuple(Repair(**repair) for repair in origin["repairs"])
    origin["stamps"] = {path: tuple(stamp) for path, stamp in origin["stamps"].items()}
    return Flows(
        Store(directory, manifest["sizes"], manifest["coded"]),
        tuple(map(Column.from_json, manifest["columns"])),
        Classes(tuple(manifest["classes"]), np.array(manifest["of_raw"], np.int32)),
        Origin(**origin),
        tuple(manifest["part_files"]),
    )
