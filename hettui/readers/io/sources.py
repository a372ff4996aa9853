"""A file or an archive's member as a stream of unpacked bytes."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

import pyarrow as pa
import xxhash

from hettui.core.errors import InputError
from hettui.core.scratch import scratch_folder
from hettui.readers import limits
from hettui.readers.io.files import STDIN, File, is_hidden, natural_key


def _open_zstd(stream: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(pa.CompressedInputStream(stream, "zstd"))


_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstd,
    b"\x50\x2a\x4d\x18": _open_zstd,  # pzstd starts with a skippable frame
}
_DAMAGE = (
    *(OSError, EOFError, NotImplementedError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
WORKBOOK_MEMBER = "xl/workbook.xml"
_START_BYTES = 1024


class Member(NamedTuple):
    """A file in an archive."""

    path: str
    size: int
    """Its bytes in the archive."""
    open: Callable[[], AbstractContextManager[Any]]


@dataclass(frozen=True)
class Source:
    """A file, or a member of an archive, that can be opened any number of times."""

    name: str
    path: Path
    size: int
    """Its bytes on disk."""
    depth: int = 0
    """How many folders down it was found; 0 if the user named it."""
    member: Member | None = None
    status: os.stat_result | None = None
    """The file as it was listed. If this is given, a later change is an error."""
    start: bytes = b""
    """The file's first bytes at that time."""
    damage: InputError | None = None
    """Why an archive could not be listed. Opening it raises this."""

    @property
    def inner_path(self) -> PurePosixPath:
        """Its path as it was given, or its path in its archive."""
        return PurePosixPath(self.member.path if self.member else self.name)

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The unpacked bytes. While they are read, the file may grow and do nothing else."""
        if self.damage:
            raise self.damage
        with naming_damage(self.name), ExitStack() as stack:
            stream: Any
            stored: Any
            if self.member:
                stack.enter_context(self._unchanged(may_grow=False))
                stream = stack.enter_context(self.member.open())
                stored = None
            else:
                file = _HashedFile(self.path)
                stream = stored = stack.enter_context(io.BufferedReader(file))
                stack.enter_context(self._unchanged(may_grow=True, file=file))
            start = stream.peek(8)
            for magic, unpack in _UNPACKERS.items():
                if start.startswith(magic):
                    stream = stack.enter_context(unpack(stream))
            yield stream if stream is stored else io.BufferedReader(_Capped(stream, stored, self))

    def head(self, size: int) -> bytes:
        """The first unpacked bytes."""
        with self.open() as stream:
            return stream.read(size)

    def salvage(self, size: int) -> bytes:
        """The first unpacked bytes, as far as they come before any damage."""
        data = b""
        with suppress(InputError), self.open() as stream:
            while more := stream.read1(size - len(data)):
                data += more
        return data

    def is_packed(self) -> bool:
        """Whether it is compressed or in an archive."""
        return bool(self.member) or self.start.startswith(tuple(_UNPACKERS))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A plain file with these bytes, for libraries that need to seek."""
        if not self.is_packed():
            with self._unchanged(may_grow=False):
                yield self.path
            return
        with scratch_folder() as folder:
            with self.open() as stream, (folder / "unpacked").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield folder / "unpacked"

    @contextmanager
    def _unchanged(self, *, may_grow: bool, file: "_HashedFile | None" = None) -> Iterator[None]:
        try:
            yield
        except Exception:  # a change explains any other fault
            self._check(may_grow, file)
            raise
        self._check(may_grow, file)

    def _check(self, may_grow: bool, file: "_HashedFile | None") -> None:
        if self.status and not self._is_intact(self.status, may_grow, file):
            fix = "Try again once it is written, or follow it with `hettui watch`"
            raise InputError("changed while it was being read", fix, self.name)

    def _is_intact(
        self, before: os.stat_result, may_grow: bool, file: "_HashedFile | None"
    ) -> bool:
        try:
            now = self.path.stat()
        except FileNotFoundError:
            return False
        if not os.path.samestat(now, before) or (file and file.ended_at < before.st_size):
            return False
        if (now.st_size, now.st_mtime_ns) == (before.st_size, before.st_mtime_ns):
            return True
        with self.path.open("rb") as current:
            grew = now.st_size > before.st_size and current.read(len(self.start)) == self.start
            return may_grow and grew and (file is None or file.was_read_from(current))


class _HashedFile(io.FileIO):
    """A file that can tell whether the bytes read from its start are still there."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.hash = xxhash.xxh3_64()
        self.hashed = 0
        self.ended_at = sys.maxsize

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer) or 0
        if start <= self.hashed < start + count:
            self.hash.update(memoryview(buffer)[self.hashed - start : count])
            self.hashed = start + count
        if not count:
            self.ended_at = min(self.ended_at, start)
        return count

    def was_read_from(self, file: IO[bytes]) -> bool:
        again = xxhash.xxh3_64()
        file.seek(0)
        for start in range(0, self.hashed, 1 << 20):
            again.update(file.read(min(1 << 20, self.hashed - start)))
        return again.digest() == self.hash.digest()


class _Capped(io.RawIOBase):
    """Unpacked bytes, up to the limit for the stored bytes that they came from."""

    def __init__(self, stream: io.BufferedIOBase, stored: IO[bytes] | None, source: Source) -> None:
        self.stream = stream
        self.stored = stored
        self.source = source
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto1(buffer)
        self.count += count
        packed = self.stored.tell() if self.stored else self.source.size
        limits.check_unpacked(self.count, packed, self.source.name)
        return count


def sources_in(file: File, stack: ExitStack) -> list[Source]:
    """The file, or the members of an archive. A stream is kept on disk while `stack` lasts."""
    path = _spooled(file, stack) if file.is_stream else file.path
    with naming_damage(file.name), path.open("rb", buffering=0) as stream:
        status = os.fstat(stream.fileno())
        start = stream.read(_START_BYTES)
    whole = Source(file.name, path, status.st_size, file.depth, status=status, start=start)
    try:
        with naming_damage(file.name):
            if start.startswith(b"PK\x03\x04"):
                return _zip_members(whole, stack)
            if is_tar(whole.salvage(tarfile.BLOCKSIZE) if whole.is_packed() else start):
                return _tar_members(whole, stack)
    except InputError as error:
        return [replace(whole, damage=error)]
    return [whole]


def is_tar(start: bytes) -> bool:
    """Whether a file starts with the header of a POSIX or GNU tar archive."""
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]


def _zip_members(whole: Source, stack: ExitStack) -> list[Source]:
    archive = zipfile.ZipFile(whole.path)
    if WORKBOOK_MEMBER in archive.namelist():
        archive.close()
        return [whole]
    files = [one for one in stack.enter_context(archive).infolist() if not one.is_dir()]
    limits.check_unpacked(sum(one.file_size for one in files), whole.size, whole.name)
    if any(one.flag_bits & 1 and _depth_of(one.filename) for one in files):
        raise InputError("is locked with a password", "Unpack it first", whole.name)
    members = (Member(one.filename, one.compress_size, partial(archive.open, one)) for one in files)
    return _as_sources(members, whole)


def _tar_members(whole: Source, stack: ExitStack) -> list[Source]:
    """A compressed tar can only be read from its start, so it is unpacked to one scratch file."""
    path = stack.enter_context(whole.on_disk())
    with path.open("rb") as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        files = [one for one in archive if one.isfile()]
        stream.seek(archive.offset)  # tarfile takes a bad header for the end
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end-of-archive block")
    limits.check_unpacked(sum(one.size for one in files), whole.size, whole.name)
    members = (Member(one.name, one.size, partial(_open_in_tar, path, one)) for one in files)
    return _as_sources(members, whole)


@contextmanager
def _open_in_tar(path: Path, member: tarfile.TarInfo) -> Iterator[IO[bytes] | None]:
    with tarfile.open(path, "r:") as archive:  # threads cannot share one
        yield archive.extractfile(member)


def _as_sources(members: Iterable[Member], whole: Source) -> list[Source]:
    sources = []
    for member in members:
        if depth := _depth_of(member.path):
            name = f"{whole.name}:{member.path}"
            depth += whole.depth
            sources.append(replace(whole, name=name, size=member.size, depth=depth, member=member))
    return sorted(sources, key=lambda source: natural_key(source.name))


def _depth_of(member: str) -> int:
    """How many folders down in its archive a member lies, or 0 if it is hidden."""
    parts = [part for part in PurePosixPath(member).parts if part != ".."]
    return 0 if any(map(is_hidden, parts)) else len(parts)


def _spooled(file: File, stack: ExitStack) -> Path:
    if file.path != STDIN and not file.path.is_fifo():
        raise InputError("is not a file or a pipe", "Check the path", file.name)
    path = stack.enter_context(scratch_folder()) / "stream"
    stream = sys.stdin.buffer if file.path == STDIN else stack.enter_context(file.path.open("rb"))
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    """Turn the faults of unpacking a file into an `InputError`."""
    try:
        yield
    except (*_DAMAGE, UnicodeDecodeError) as error:
        if isinstance(error, OSError) and error.strerror:
            cause = f"cannot be read ({error.strerror})"
            raise InputError(cause, "Check the file and its permissions", name) from error
        raise damaged(name, error) from error


def damaged(name: str, error: BaseException) -> InputError:
    """The error for a file that a library could not read."""
    reason = str(error).partition("\n")[0][:120].rstrip(". ")
    return InputError(f"is damaged or cut short ({reason})", "Fetch or export it again", name)
