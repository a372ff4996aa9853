"""A file or an archive's member as a stream of unpacked bytes."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from hettui.core.errors import InputError
from hettui.readers import limits
from hettui.readers.io.files import STDIN, File, is_hidden, natural_key

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
WORKBOOK_MEMBER = "xl/workbook.xml"


@dataclass(frozen=True)
class Source:
    name: str
    path: Path
    size: int
    """Its bytes on disk."""
    depth: int = 0
    member: zipfile.ZipInfo | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with naming_damage(self.name), ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb"))
            stored = stream
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(self.member))
            start = stream.peek(8)
            for magic, unpack in _UNPACKERS.items():
                if start.startswith(magic):
                    stream = stack.enter_context(unpack(stream))
            yield stream if stream is stored else io.BufferedReader(_Capped(stream, stored, self))

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def is_packed(self) -> bool:
        with self.path.open("rb") as stream:
            return bool(self.member) or stream.read(8).startswith(tuple(_UNPACKERS))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A plain file with these bytes, for libraries that need to seek."""
        if not self.is_packed():
            yield self.path
            return
        with tempfile.NamedTemporaryFile(prefix="hettui-") as copy:
            with self.open() as stream:
                shutil.copyfileobj(stream, copy)
            copy.flush()
            yield Path(copy.name)


class _Capped(io.RawIOBase):
    """Unpacked bytes, up to the limit for the stored bytes that they came from."""

    def __init__(self, stream: io.BufferedIOBase, stored: IO[bytes], source: Source) -> None:
        self.stream = stream
        self.stored = stored
        self.source = source
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        self.count += count
        packed = min(self.stored.tell(), self.source.size)
        limits.check_unpacked(self.count, packed, self.source.name)
        return count


def sources_in(file: File, stack: ExitStack) -> list[Source]:
    """The file, or the members of a zip archive. A stream is kept on disk while `stack` lasts."""
    path = _spooled(file, stack) if file.is_stream else file.path
    whole = Source(file.name, path, path.stat().st_size, file.depth)
    with naming_damage(file.name), path.open("rb") as stream:
        if stream.read(4) != b"PK\x03\x04":
            return [whole]
        with zipfile.ZipFile(stream) as archive:
            return [whole] if WORKBOOK_MEMBER in archive.namelist() else _members(archive, whole)


def _members(archive: zipfile.ZipFile, whole: Source) -> list[Source]:
    limits.check_unpacked(sum(m.file_size for m in archive.infolist()), whole.size, whole.name)
    members = []
    for member in archive.infolist():
        parts = [part for part in PurePosixPath(member.filename).parts if part != ".."]
        if not parts or member.is_dir() or any(map(is_hidden, parts)):
            continue
        if member.flag_bits & 1:
            raise InputError("is locked with a password", "Unpack it first", whole.name)
        name = f"{whole.name}:{member.filename}"
        depth = whole.depth + len(parts)
        members.append(
            replace(whole, name=name, size=member.compress_size, depth=depth, member=member)
        )
    return sorted(members, key=lambda source: natural_key(source.name))


def _spooled(file: File, stack: ExitStack) -> Path:
    copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="hettui-"))  # noqa: SIM115
    if file.path == STDIN:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    elif file.path.is_fifo():
        shutil.copyfileobj(stack.enter_context(file.path.open("rb")), copy)
    else:
        raise InputError("is not a file or a pipe", "Check the path", file.name)
    copy.flush()
    return Path(copy.name)


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, UnicodeDecodeError) as error:
        if isinstance(error, OSError) and error.strerror:
            cause = f"cannot be read ({error.strerror})"
            raise InputError(cause, "Check the file and its permissions", name) from error
        raise damaged(name, error) from error


def damaged(name: str, error: BaseException) -> InputError:
    reason = str(error).partition("\n")[0][:120].rstrip(". ")
    return InputError(f"is damaged or cut short ({reason})", "Fetch or export it again", name)
