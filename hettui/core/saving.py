"""Writing a user's file: whole or not at all, and never over an input.

Every command, Python call and panel writes through here. `inputs` names what the work reads: files,
and folders, which stand for the files in them. The config folder and a file on standard input
always count as inputs. Files are compared by inode, so no link or other spelling gets past.
"""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hettui.core.errors import InputError, SettingError
from hettui.core.interrupts import uninterrupted
from hettui.core.locks import locked
from hettui.core.paths import config_dir
from hettui.core.scratch import scratch_folder

Inputs = Iterable[str | os.PathLike[str] | None]
"""The files and folders that some work reads. None is passed over, so options go in as they are."""

_Inode = tuple[int, int]
_PROTECTED: set[Path] = set()


def protect(path: Path) -> None:
    """Count a file as an input from now on. It is for those that any filter may name, as a list."""
    _PROTECTED.add(path.absolute())


def save_text(path: Path, text: str, inputs: Inputs = ()) -> None:
    """Write `text` as UTF-8, through `saving`."""
    with saving(path, inputs) as file:
        file.write(text.encode(errors="backslashreplace"))


@contextmanager
def saving(path: Path, inputs: Inputs = ()) -> Iterator[BinaryIO]:
    """A file whose content becomes that of `path` once the block ends without an error.

    An existing file keeps its links, owner and permissions. A stream is written as it goes.
    """
    check_target(path, inputs)
    with naming_write_errors(path):
        if is_stream(path):
            descriptor = _descriptor(path)
            with os.fdopen(os.dup(descriptor), "wb") if descriptor else path.open("wb") as stream:
                yield stream
        else:
            with _replacing(Path(os.path.realpath(path))) as file:
                yield file


def rewrite(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Edit a file that is both read and written, as a safelist is. A missing one is empty.

    Other processes wait their turn. `change` must refuse a file of any other kind.
    """
    with naming_write_errors(path):
        if not path.exists():
            _check_new(path)
        elif not path.is_file():
            raise InputError("is no plain file", "Name a file to write", str(path))
        else:
            check_writable(path)
        with locked(path):
            content = change(path.read_bytes() if path.exists() else b"")
            with _replacing(Path(os.path.realpath(path))) as file:
                file.write(content)


def save_from(path: Path, offset: int, content: bytes) -> None:
    """Keep the first `offset` bytes of a growing file, and make `content` the rest.

    A failure adds no part of `content`, and at offset 0 it leaves the old file whole.
    """
    if not offset or is_stream(path):
        with saving(path) as stream:
            stream.write(content)
        return
    check_target(path)
    with naming_write_errors(path), uninterrupted():
        try:
            with path.open("r+b") as file:
                file.seek(offset)
                file.write(content)
                file.truncate()
        except OSError:
            os.truncate(path, offset)
            raise


def check_targets(targets: Iterable[Path | None], inputs: Inputs = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    inputs = list(inputs)
    files = []
    for target in filter(None, targets):
        check_target(target, inputs)
        if not is_stream(target):
            files.append(_inode(target) or os.path.realpath(target))
    if len(set(files)) < len(files):
        raise SettingError("Two outputs name the same file. Give each its own.")


def check_target(path: Path, inputs: Inputs = ()) -> None:
    """Refuse a path that cannot take a file. Call it before long work, to fail early."""
    name = str(path)
    with naming_write_errors(path):
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            _check_new(path)
            return
    if stat.S_ISDIR(status.st_mode):
        raise InputError("is a folder", "Name a file to write", name)
    if stat.S_ISREG(status.st_mode) and _is_input(path, inputs):
        raise InputError("is an input, and will not be overwritten", "Choose a new name", name)
    if not is_stream(path):
        check_writable(path)


def check_stdout(files: Inputs) -> None:
    """Refuse a standard output that the shell has opened on one of these files, as `>>` does."""
    for file in filter(None, files):
        if Path(file).is_file() and _inode(file) == _inode(1):
            cause = "is an input, and the output would be added to it"
            raise InputError(cause, "Choose a new name", str(file))


def check_writable(path: Path) -> None:
    """Refuse a read-only file or folder, even to root, whom the system lets write anything."""
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError("is read-only", "Choose a new name, or make it writable", str(path))


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device or an open descriptor, which cannot be replaced."""
    return _descriptor(path) is not None or (bool(_inode(path)) and not path.is_file())


@contextmanager
def naming_write_errors(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into an `InputError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot be written ({os.strerror(error.errno) if error.errno else error})"
        raise InputError(cause, "Choose another place", str(path)) from error


def _check_new(path: Path) -> None:
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir() or not path.parent.is_dir():
        raise InputError("its folder does not exist", "Create it or choose another", str(path))
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, "")


def _inode(file: str | os.PathLike[str] | int) -> _Inode | None:
    try:
        status = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


_FIRST_STDIN = _inode(0)
"""The workbench reads standard input and then puts the terminal in its place."""


def _is_input(path: Path, inputs: Inputs) -> bool:
    target = _inode(path)
    if target is None:
        return False
    if target in (_FIRST_STDIN, _inode(0)):
        return True
    config = config_dir()
    own = [config / "config.toml", config / "profiles", config / "themes"]
    given = [Path(os.path.expanduser(one)) for one in filter(None, inputs)]  # noqa: PTH111
    seen: set[_Inode] = set()
    return any(target in _inodes_under(one, seen) for one in [*given, *own, *_PROTECTED])


def _inodes_under(path: Path, seen: set[_Inode]) -> Iterator[_Inode]:
    """Links are followed. Hidden files in a folder are never read, so they are left out."""
    inode = _inode(path)
    if inode is None or inode in seen:
        return
    seen.add(inode)
    yield inode
    with suppress(OSError):
        for child in path.iterdir():
            if not child.name.startswith("."):
                yield from _inodes_under(child, seen)


def _descriptor(path: Path) -> int | None:
    """The open descriptor behind `path`. Opening `/dev/stdout` anew would undo a shell's `>>`."""
    inode = _inode(path)
    named = path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd")
    candidates = [int(path.name)] if named else [1, 2]
    return next((one for one in candidates if inode and _inode(one) == inode), None)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    with scratch_folder(path.parent if os.access(path.parent, os.W_OK) else None) as folder:
        draft = folder / "draft"
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not path.exists():
            draft.replace(path)
        elif not _swap(draft, path):
            _overwrite(draft, path)


def _swap(draft: Path, path: Path) -> bool:
    """Rename `draft` over `path`, which is atomic, if it can take on all that `path` is."""
    status = path.stat()
    if status.st_nlink > 1:
        return False
    try:
        os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(path, draft)  # the mode, access lists and other attributes
        os.utime(draft)
        draft.replace(path)
    except OSError:
        return False
    return True


def _overwrite(draft: Path, path: Path) -> None:
    """Copy the part past the old end first, so that a full disk leaves the old content whole."""
    size = path.stat().st_size
    with ExitStack() as stack:
        stack.enter_context(uninterrupted())
        source = stack.enter_context(draft.open("rb"))
        try:
            with path.open("ab") as file:
                source.seek(size)
                shutil.copyfileobj(source, file)
        except OSError:
            os.truncate(path, size)
            raise
        with path.open("r+b") as file:
            source.seek(0)
            shutil.copyfileobj(source, file)
            file.truncate()
