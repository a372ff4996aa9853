"""Model files: a zip of one JSON document and plain arrays. Opening one runs none of it.

The document holds the fields of the model's dataclasses. Which classes those are follows from the
model's name and their type hints, never from the file.
"""

import dataclasses
import enum
import json
import typing
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.errors import InputError
from hettui.core.saving import saving
from hettui.engine.models.contract import require
from hettui.engine.models.fitting import Trained
from hettui.engine.models.registry import MODELS
from hettui.version import VERSION

FORMAT = "hettui-model"
FORMAT_VERSION = 1
MOST_BYTES = 8 << 30
_DOCUMENT = "model.json"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError)
_ILL_FORMED = (ValueError, TypeError, LookupError, ArithmeticError)


def save_model(trained: Trained, path: Path, inputs: Iterable[str | Path] = ()) -> None:
    arrays: list[NDArray[Any]] = []
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": VERSION}
    document = json.dumps(header | _plain(trained, arrays), allow_nan=False)
    with (
        saving(path, inputs) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # Members opened this way carry no date, so equal models give equal files.
        with archive.open(_DOCUMENT, "w") as member:
            member.write(document.encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load_model(path: Path) -> Trained:
    try:
        file = path.open("rb")
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
        raise InputError(cause, "Give a file made by `hettui train --save`", str(path)) from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            require(sum(i.file_size for i in archive.infolist()) <= MOST_BYTES, "it is over 8 GB")
            document = json.loads(archive.read(_DOCUMENT))
            _check_header(document, path)
            hints = typing.get_type_hints(Trained) | {"model": MODELS[document["name"]].model_class}
            fields = {name: _built(hint, document[name], archive) for name, hint in hints.items()}
        return _tried(Trained(**fields))
    except (*_UNREADABLE, *_ILL_FORMED) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        cause = f"is damaged, or is not a model file ({why.partition(chr(10))[0][:100]})"
        raise InputError(cause, "Make one with `hettui train --save`", str(path)) from error


def _check_header(document: dict[str, Any], path: Path) -> None:
    require(document["format"] == FORMAT, "it is of another kind")
    if document["format_version"] != FORMAT_VERSION or document["name"] not in MODELS:
        cause = "was written by another version of hettui, in a form that this one cannot read"
        raise InputError(cause, "Use that version, or train the model again", str(path))


def _tried(trained: Trained) -> Trained:
    """Arrays that do not fit each other fail here, and not in the middle of someone's data."""
    x = np.outer([0.0, 1.0, 1000.0], np.ones(len(trained.encoder.features)))
    with np.errstate(all="ignore"):
        probabilities, chosen = trained.model.predict(x)
    shape = (len(x), len(set(trained.classes)))
    require(probabilities.shape == chosen.shape == shape, "its outputs are not its classes")
    require(np.isfinite(probabilities).all(), "its answers are not numbers")
    return trained


def _plain(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """`value` as JSON, with each array moved to `arrays` and its place left behind."""
    if dataclasses.is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name), arrays) for f in dataclasses.fields(value)}
    if isinstance(value, tuple):
        return [_plain(item, arrays) for item in value]
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    return value.item() if isinstance(value, np.generic) else value


def _built(hint: Any, value: Any, archive: zipfile.ZipFile) -> Any:
    origin = typing.get_origin(hint)
    inner = typing.get_args(hint)
    if origin in (UnionType, typing.Union):
        return None if value is None and NoneType in inner else _built(inner[0], value, archive)
    if origin is NDArray:  # an alias that stays unexpanded from NumPy 2.5
        return _array(archive, value["array"], inner[0])
    if origin is np.ndarray:
        return _array(archive, value["array"], typing.get_args(inner[1])[0])
    if origin is tuple:
        require(isinstance(value, list), "a list is not a list")
        hints = inner[:1] * len(value) if inner[-1] is ... else inner
        return tuple(_built(one, item, archive) for one, item in zip(hints, value, strict=True))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        fields = typing.get_type_hints(hint).items()
        return hint(**{name: _built(one, value[name], archive) for name, one in fields})
    require(issubclass(hint, enum.Enum) or isinstance(value, hint), f"no {hint.__name__} was found")
    return hint(value)


def _array(archive: zipfile.ZipFile, number: int, scalar: Any) -> NDArray[Any]:
    with archive.open(f"{number}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        require(not member.read(1), "an array is too long")  # the end is where the CRC is checked
    kind = typing.get_origin(scalar) or scalar
    require(
        np.issubdtype(array.dtype, kind) and array.dtype.isnative, "an array has the wrong type"
    )
    require(np.isfinite(array).all(), "an array holds what is not a number")
    return array
