"""Settings: frozen dataclasses that hold each default, bound and help text once.

The command line, the workbench's forms and the Python API are all built from them.
"""

import dataclasses
import math
import numbers
import os
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, TypeVar

from hettui.core.errors import SettingError

T = TypeVar("T")


def setting(
    default: T,
    help: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    metavar: str | None = None,
) -> T:
    """Declare a field of a `Settings` class.

    Its type is bool, int, float, str, Path or a Literal of strings; or one of those `| None`;
    or `tuple[X, ...]`, which is a repeatable option on the command line.
    """
    details = {"help": help, "least": least, "above": above, "most": most, "metavar": metavar}
    return dataclasses.field(default=default, metadata=details)


def items_of(value: Any) -> list[Any]:
    """The values of a repeatable setting, which is given one or several."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


@dataclass(frozen=True)
class Spec:
    """One setting, described for whatever builds an option or a form from it."""

    name: str
    default: Any
    kind: type
    choices: tuple[str, ...]
    repeated: bool
    help: str
    least: float | None
    above: float | None
    most: float | None
    metavar: str | None

    @property
    def option(self) -> str:
        """Its name on the command line."""
        return "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        """`value` in this setting's own type, or a `SettingError` that says what is allowed."""
        if value is None and self.default is None:
            return None
        if not self.repeated:
            return self._checked_one(value)
        return tuple(map(self._checked_one, items_of(value)))

    def _checked_one(self, value: Any) -> Any:
        if not self._allows(value):
            name = self.name.replace("_", "-")
            raise SettingError(f"{name} must be {self._allowed()}, not {value!r}.")
        return self.kind(value)

    def _allows(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        if self.kind is Path:
            return isinstance(value, str | os.PathLike)
        if self.kind not in (int, float):
            return isinstance(value, self.kind)
        number = numbers.Integral if self.kind is int else numbers.Real
        return (
            isinstance(value, number)
            and not isinstance(value, bool)
            and -math.inf < typing.cast(float, value) < math.inf
            and self._within_bounds(typing.cast(float, value))
        )

    def _within_bounds(self, value: float) -> bool:
        return (
            (self.least is None or value >= self.least)
            and (self.above is None or value > self.above)
            and (self.most is None or value <= self.most)
        )

    def _allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        limits = {"at least": self.least, "above": self.above, "at most": self.most}
        bounds = " and ".join(f"{word} {at:,}" for word, at in limits.items() if at is not None)
        return ", ".join(filter(None, [_NOUNS[self.kind], bounds]))


_NOUNS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
}


@dataclass(frozen=True)
class Settings:
    """The base of every settings class. An instance is always valid."""

    SECTION: ClassVar[str]
    """Its name in the config and in the remembered state, if the workbench edits it."""

    def __post_init__(self) -> None:
        for spec in self.specs():
            object.__setattr__(self, spec.name, spec.checked(getattr(self, spec.name)))

    @classmethod
    def specs(cls) -> tuple[Spec, ...]:
        """Each setting, in the order of its declaration."""
        kind: type = cls
        return _specs(kind)

    @classmethod
    def taken_from(cls, values: dict[str, Any]) -> typing.Self:
        """Build these settings from the entries of `values` that name them, and remove those."""
        return cls(**{s.name: values.pop(s.name) for s in cls.specs() if s.name in values})

    @classmethod
    def of(cls, *sources: "Settings", **changes: object) -> typing.Self:
        """These settings, with the values that they share with `sources`, and then `changes`."""
        values = {name: value for source in sources for name, value in vars(source).items()}
        return cls.taken_from(values | changes)

    def arguments(self) -> list[str]:
        """The command-line words that give these settings. Defaults are left out."""
        words = []
        for spec in self.specs():
            value = getattr(self, spec.name)
            if value == spec.default:
                continue
            for item in value if spec.repeated else [value]:
                words.append(spec.option if spec.kind is bool else f"{spec.option}={item}")
        return words


@cache
def _specs(cls: type) -> tuple[Spec, ...]:
    hints = typing.get_type_hints(cls)
    return tuple(_spec(field, hints[field.name]) for field in dataclasses.fields(cls))


def _spec(field: dataclasses.Field[Any], hint: Any) -> Spec:
    repeated = typing.get_origin(hint) is tuple
    if typing.get_origin(hint) in (tuple, UnionType, typing.Union):
        hint = next(inner for inner in typing.get_args(hint) if inner is not NoneType)
    choices = typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
    kind = str if choices else hint
    return Spec(field.name, field.default, kind, choices, repeated, **field.metadata)
