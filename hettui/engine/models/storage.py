"""Model files: the fields of a model's dataclasses, in an archive.

Which classes those are follows from the model's name and their type hints, never from the file.
A field is stored under its name, so one that is renamed keeps the old one as `stored_as`.
One that older files lack is `optional`, and is stored only where it is not None.
"""

import dataclasses
import enum
import typing
from collections.abc import Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core import archive
from hettui.core.archive import Archive, require
from hettui.core.errors import InputError
from hettui.engine.models.classifiers.outside import Outside
from hettui.engine.models.fitting import Trained
from hettui.engine.models.registry import MODELS

_KIND = "model"


def save_model(trained: Trained, path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Write a model file, but never over one of `inputs`."""
    if isinstance(trained.model, Outside):
        cause = f"{trained.name} is an outside classifier, and a model file holds no code"
        raise InputError(cause, "Save it with its own library")
    arrays: dict[str, NDArray[Any]] = {}
    document = _to_json(trained, arrays)
    archive.write(path, _KIND, document, arrays, inputs)


def load_model(path: Path) -> Trained:
    """Read a model file and check it. Nothing in it is run."""
    with archive.opened(path, _KIND, "Make one with `hettui train --save`") as saved:
        name = saved.document["name"]
        if name not in MODELS:
            cause = "was written by another version of hettui, with a model that this one lacks"
            raise InputError(cause, "Use that version, or train the model again", str(path))
        hints = typing.get_type_hints(Trained) | {"model": MODELS[name].model_class}
        return _tried(Trained(**_fields(Trained, hints, saved.document, saved)))


def _tried(trained: Trained) -> Trained:
    """Arrays that do not fit each other fail here, and not in the middle of someone's data."""
    x = np.outer([0.0, 1.0, 1000.0], np.ones(len(trained.encoder.features)))
    with np.errstate(all="ignore"):
        probabilities, chosen = trained.model.predict(x)
    shape = (len(x), len(set(trained.classes)))
    require(probabilities.shape == chosen.shape == shape, "its outputs are not its classes")
    require(np.isfinite(probabilities).all(), "its answers are not numbers")
    return trained


def _stored_name(field: dataclasses.Field[Any]) -> str:
    return str(field.metadata.get("stored_as", field.name))


def _to_json(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """`value` as JSON, with each array moved to `arrays` and its number left behind."""
    if dataclasses.is_dataclass(value):
        return {
            _stored_name(field): _to_json(getattr(value, field.name), arrays)
            for field in dataclasses.fields(value)
            if getattr(value, field.name) is not None or "optional" not in field.metadata
        }
    if isinstance(value, tuple):
        return [_to_json(item, arrays) for item in value]
    if isinstance(value, np.ndarray):
        number = len(arrays)
        arrays[str(number)] = value
        return {"array": number}
    return value.item() if isinstance(value, np.generic) else value


def _from_json(hint: Any, value: Any, saved: Archive) -> Any:
    """The inverse of `_to_json`, which refuses what is not of the type `hint`."""
    origin = typing.get_origin(hint)
    inner = typing.get_args(hint)
    if origin in (UnionType, typing.Union):
        return None if value is None and NoneType in inner else _from_json(inner[0], value, saved)
    if origin is NDArray:  # an alias that stays unexpanded from NumPy 2.5
        return _array(saved, value["array"], inner[0])
    if origin is np.ndarray:
        return _array(saved, value["array"], typing.get_args(inner[1])[0])
    if origin is tuple:
        require(isinstance(value, list), "a list is not a list")
        hints = inner[:1] * len(value) if inner[-1] is ... else inner
        return tuple(_from_json(one, item, saved) for one, item in zip(hints, value, strict=True))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return hint(**_fields(hint, typing.get_type_hints(hint), value, saved))
    require(issubclass(hint, enum.Enum) or isinstance(value, hint), f"no {hint.__name__} was found")
    return hint(value)


def _fields(kind: Any, hints: dict[str, Any], value: Any, saved: Archive) -> dict[str, Any]:
    return {
        field.name: _from_json(hints[field.name], value[_stored_name(field)], saved)
        for field in dataclasses.fields(kind)
        if "optional" not in field.metadata or _stored_name(field) in value
    }


def _array(saved: Archive, number: int, scalar: Any) -> NDArray[Any]:
    array = saved.array(str(number))
    kind = typing.get_origin(scalar) or scalar
    require(np.issubdtype(array.dtype, kind), "an array has the wrong type")
    require(array.dtype.isnative, "an array has another byte order")
    require(np.isfinite(array).all(), "an array holds what is not a number")
    return array
