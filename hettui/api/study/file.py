"""The study file: what it may hold, and changing it without harm to what a person wrote there."""

import fcntl
import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import tomlkit
from tomlkit.exceptions import TOMLKitError

from hettui.api.study.step import Options, Step, Value
from hettui.core.errors import InputError
from hettui.core.saving import Inputs, check_target, is_stream, save_text
from hettui.readers.io.files import naming_os_errors
from hettui.version import VERSION

T = TypeVar("T")
Document = MutableMapping[str, Any]

_VERSION = 1
_NEW = f"""\
# A hettui study. `hettui run FILE -o FOLDER` repeats it, and `hettui FILE` opens it.
# Edit it freely. Paths are relative to this file, and a setting is named as its option is.
version = {_VERSION}
hettui = "{VERSION}"
title = ""
notes = ""
"""
_MOST_BYTES = 1 << 24
_AT_THE_TOP = ("version", "hettui", "title", "notes", "inputs", "datasets", "steps", "workbench")
OF_THE_STEP = ("name", "command", "data", "note", "wrote")
"""A step's keys that are not options."""
_NOUNS = {str: "text", int: "a whole number", dict: "a table"}


class Checksum(NamedTuple):
    """What a file held."""

    bytes: int
    sha256: str


class Dataset(NamedTuple):
    """Data that a user downloads."""

    patterns: tuple[str, ...]
    """Of its files' names, the preferred one first."""
    bytes: int | None
    """The size by which its one file is known, where copies go by each other's names."""
    parts: int
    """How many files it has when it is whole and unpacked, or 0."""
    source: str
    """Where to get it."""


@dataclass(frozen=True)
class Study:
    """A study as it was read. Nothing in it has been run, imported or looked for."""

    path: Path
    title: str
    notes: str
    made_with: str
    """The version of hettui that began it."""
    inputs: Mapping[str, Checksum]
    """By each file's path from the study's folder."""
    datasets: Mapping[str, Dataset]
    steps: tuple[Step, ...]
    workbench: Mapping[str, Any]
    own_keys: tuple[str, ...]
    """Those at the top that hettui does not know."""

    @property
    def slips(self) -> list[str]:
        """A line for each of `own_keys` that looks like a mistyped key."""
        near = {key: nearest(key, _AT_THE_TOP, 0.75) for key in self.own_keys}
        return [f"The key {key} is ignored.{hint}" for key, hint in near.items() if hint]

    @property
    def folder(self) -> Path:
        """What its paths start from."""
        return Path(os.path.realpath(self.path)).parent

    @classmethod
    def read(cls, path: Path, *, or_new: bool = False) -> "Study":
        """With `or_new`, a file that is absent or empty is a study with no steps."""
        return cls.of(path, _parse(path, _text(path, or_new)).unwrap())

    @classmethod
    def of(cls, path: Path, document: Mapping[str, Any]) -> "Study":
        """Check a parsed file. Keys at the top that hettui does not know are the user's own."""
        with naming_faults(path):
            version = document.get("version")
            if type(version) is not int or version < 1:
                raise InputError("is not a study, which begins with version = 1", file=str(path))
            if version > _VERSION:
                cause = f"is a study of version {version}, and this hettui reads up to {_VERSION}"
                raise InputError(cause, "Upgrade hettui", str(path))
            inputs = subtable(document, "inputs")
            datasets = subtable(document, "datasets")
            return cls(
                path,
                entry(document, "title", "") or path.stem,
                entry(document, "notes", ""),
                entry(document, "hettui", ""),
                {str(Path(name)): _checksum(name, subtable(inputs, name)) for name in inputs},
                {name: _dataset(name, one) for name, one in datasets.items()},
                tuple(_steps(document.get("steps", []))),
                subtable(document, "workbench"),
                tuple(key for key in document if key not in _AT_THE_TOP),
            )


@contextmanager
def editing(path: Path, inputs: Inputs = ()) -> Iterator[tuple[Study, Document]]:
    """A study, new if need be, and its document, which is saved if the block changes it."""
    check_target(path, inputs)
    with _turn(path):
        text = _text(path, or_new=True)
        document = _parse(path, text)
        study = Study.of(path, document.unwrap())
        cause = "is laid out so that nothing can be added"
        fix = "Write its steps as [[steps]] and its inputs under [inputs]"
        try:
            yield study, document
            edited = document.as_string()
            is_sound = tomlkit.parse(edited).unwrap() == document.unwrap()
        except TOMLKitError as error:
            raise InputError(cause, fix, str(path)) from error
        if not is_sound:
            raise InputError(cause, fix, str(path))
        if edited != text:
            ending = "\r\n" if "\r\n" in text else "\n"
            save_text(path, edited.replace("\r\n", "\n").replace("\n", ending), inputs)


def entry(table: Mapping[str, Any], key: str, default: T) -> T:
    """A table's value, which must be of the type of `default`. Call it within `naming_faults`."""
    value: T = table.get(key, default)
    if type(value) is not type(default):
        raise ValueError(f"{key} must be {_NOUNS[type(default)]}")
    return value


def subtable(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    """As `entry`, for a table, which may be absent."""
    return entry(table, key, {})


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Turn a value of the wrong shape into an `InputError` that names the study."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error).rstrip("."), "Correct the study", str(path)) from error


def step_of(table: Mapping[str, Any]) -> Step:
    """A step from its table, in which every key but its own is an option."""
    command = entry(table, "command", "")
    return Step(
        command,
        tuple(map(str, _values("data", table.get("data", [])))),
        options_of({key: value for key, value in table.items() if key not in OF_THE_STEP}),
        entry(table, "name", "") or command,
        entry(table, "note", ""),
        subtable(table, "wrote"),
    )


def options_of(table: Mapping[str, Any]) -> Options:
    """Options from a table. A name may have underscores for its dashes, as in Python."""
    return {key.replace("_", "-"): _values(key, value) for key, value in table.items()}


def table_of(options: Options) -> dict[str, Any]:
    """The inverse of `options_of`. One value needs no brackets."""
    return {name: one[0] if len(one) == 1 else list(one) for name, one in options.items()}


def inline(values: Mapping[str, Any]) -> Any:
    """A table that is written on one line."""
    table = tomlkit.inline_table()
    table.update(values)
    return table


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence to add to a message, if one of `known` is like `word`."""
    return "".join(f" Try {one}." for one in get_close_matches(word.lower(), known, 1, likeness))


def _steps(tables: Any) -> Iterator[Step]:
    if not (isinstance(tables, list) and all(isinstance(one, dict) for one in tables)):
        raise ValueError("each step must be a table under [[steps]], with two brackets")
    for number, table in enumerate(tables, 1):
        try:
            yield step_of(table)
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from error


def _dataset(name: str, value: Any) -> Dataset:
    table = value if isinstance(value, dict) else {"files": value}
    patterns = tuple(map(str, _values(name, table.get("files", []))))
    if not patterns:
        raise ValueError(f"the dataset {name} must name its files")
    size = entry(table, "bytes", 0) or None
    return Dataset(patterns, size, entry(table, "parts", 0), entry(table, "source", ""))


def _values(key: str, value: Any) -> tuple[Value, ...]:
    values = tuple(value) if isinstance(value, list) else (value,)
    if not all(isinstance(one, Value) for one in values):
        raise ValueError(f"{key} must be text, a number, true or false, or a list of those")
    if any("\0" in str(one) for one in values):
        raise ValueError(f"{key} holds a NUL character")
    return values


def _checksum(name: str, table: Mapping[str, Any]) -> Checksum:
    if not {"bytes", "sha256"} <= table.keys():
        raise ValueError(f"the input {name} must have bytes and sha256")
    return Checksum(entry(table, "bytes", 0), entry(table, "sha256", "").lower())


def _text(path: Path, or_new: bool) -> str:
    with naming_os_errors():
        if or_new and not path.exists():
            return _NEW
        if is_stream(path) or path.stat().st_size > _MOST_BYTES:
            raise InputError("is not a study", "Name a TOML file", str(path))
        try:
            text = path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError("is not a study, which is UTF-8 text", file=str(path)) from error
    return _NEW if or_new and not text.strip() else text


def _parse(path: Path, text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except (TOMLKitError, RecursionError) as error:
        raise InputError(f"is not TOML, as a study must be ({error})", file=str(path)) from error


@contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Commands that run side by side add their steps one after another."""
    with naming_os_errors():
        folder = os.open(Path(os.path.realpath(path)).parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
