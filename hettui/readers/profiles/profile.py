"""Profiles: what a dataset's columns and labels mean, as data. docs/columns.md lists the keys."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from hettui.core.errors import InputError
from hettui.core.paths import own_profiles
from hettui.flows.columns import Role

BUILT_IN = Path(__file__).parent
_VERSION = 1
_CHOICES = {
    "version": (_VERSION,),
    "order": ("file", "time"),
    "dates": ("day-first", "month-first"),
    "decimal": ("point", "comma"),
}
Strings = tuple[str, ...]
NO_ROLE = "none"
"""Among a profile's `roles`, the plain features: the columns for which none is to be inferred."""


@dataclass(frozen=True)
class Profile:
    """One profile file. Its fields are the file's keys."""

    version: int = _VERSION
    name: str = ""
    match: Strings = ()
    columns: Strings = ()
    text: Strings = ()
    categorical: Strings = ()
    named_ports: Strings = ()
    label: Strings = ()
    verdict: Strings = ()
    normal: Strings = ()
    normal_containing: Strings = ()
    label_prefix: str = ""
    classes: Strings = ()
    order: str = "file"
    sparse: bool = False
    wrapped_durations: bool = False
    dates: str = ""
    decimal: str = ""
    twelve_hour_days: Strings = ()
    footer: str = ""
    beside: Strings = ()
    roles: Mapping[str, Strings] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    skip: Mapping[str, Strings] = field(default_factory=dict)

    @property
    def is_built_in(self) -> bool:
        """Whether it comes with hettui, and so may meet a file that only resembles its dataset."""
        return self in _built_in().values()

    @property
    def normal_labels(self) -> Strings:
        """The labels that mean normal: its own, or else those of any file."""
        return self.normal or (*common().normal, "0", "false", "no")

    def stated_keys(self) -> dict[str, Any]:
        """The keys that differ from their defaults, in JSON's types, as the cache keeps them."""
        defaults = asdict(Profile())
        stated = {name: value for name, value in asdict(self).items() if value != defaults[name]}
        return dict(json.loads(json.dumps(stated)))


@dataclass(frozen=True)
class Profiles:
    """The profiles that may apply to a dataset."""

    known: tuple[Profile, ...]
    chosen: Profile | None = None
    """The one that the user named, which applies whatever the columns are."""

    @classmethod
    def load(cls, chosen: Path | None) -> "Profiles":
        """The user's own profiles, the built-in ones, and any that was `chosen`."""
        known = (*map(read_profile, own_profiles()), *_built_in().values())
        return cls(known, read_profile(chosen) if chosen else None)

    def matching(self, names: Sequence[str]) -> Profile:
        """The profile that these columns fit most closely, or an empty one."""
        present = keys(names)
        fitting = [p for p in self.known if p.match and keys(p.match) <= present]
        return self.chosen or max(fitting, key=lambda p: len(p.match), default=Profile())

    def of_width(self, width: int) -> list[Profile]:
        """The profiles that could name the columns of a file with no header."""
        return [
            p for p in ([self.chosen] if self.chosen else self.known) if len(p.columns) == width
        ]


def common() -> Profile:
    """What column names and labels mean in any file."""
    return _built_in()["common"]


@lru_cache(maxsize=1 << 16)
def key(name: str) -> str:
    """A name without its case, spaces and punctuation: `id.orig_h` is `ID_ORIG_H`."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def keys(names: Iterable[str]) -> set[str]:
    """The `key` of each name."""
    return set(map(key, names))


def read_profile(path: Path) -> Profile:
    """The profile in a TOML file, checked."""
    try:
        entries = {"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig"))
        profile = Profile(**{name: _checked(name, value) for name, value in entries.items()})
        if unknown := set(profile.roles) - {*Role, NO_ROLE}:
            raise ValueError(f"there is no role {min(unknown)!r}, only {', '.join(Role)}, none")
    except (ValueError, RecursionError) as error:
        fix = "See the profile keys in docs/columns.md"
        raise InputError(f"is not a profile: {error}", fix, str(path)) from error
    return profile


@cache
def _built_in() -> dict[str, Profile]:
    return {path.stem: read_profile(path) for path in sorted(BUILT_IN.glob("*.toml"))}


def _checked(name: str, value: Any) -> Any:
    if name not in {one.name for one in fields(Profile)}:
        raise ValueError(f"there is no key {name!r}")
    if name in _CHOICES and value not in _CHOICES[name]:
        raise ValueError(f"{name} must be {' or '.join(map(repr, _CHOICES[name]))}")
    default = getattr(Profile(), name)
    if not isinstance(default, dict):
        return _like(default, value, name)
    entry = {"seconds": 1.0, "spellings": ""}.get(name, ())
    return {k: _like(entry, v, f"{name}.{k}") for k, v in _like({}, value, name).items()}


def _like(example: Any, value: Any, name: str) -> Any:
    if isinstance(example, tuple):
        return tuple(_like("", one, name) for one in (value if type(value) is list else [value]))
    if isinstance(example, float) and type(value) in (int, float) and 0 < value < 1e9:
        return float(value)
    if type(value) is not type(example) or isinstance(example, float):
        nouns = {str: "quoted text", bool: "true or false", dict: "a table"}
        raise ValueError(f"{name} must be {nouns.get(type(example), 'a positive number')}")
    return value
