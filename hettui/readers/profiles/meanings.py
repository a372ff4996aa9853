"""What the columns of some flows were taken to mean, and a user's changes to that as a profile."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from hettui.core.errors import SettingError
from hettui.flows.columns import REPEATABLE, UNITS, Kind, Role, unit_name
from hettui.flows.table import Flows
from hettui.readers.profiles.profile import NO_ROLE, keys

_CHOSEN = "your choice"
_LINE_WIDTH = 100


@dataclass(frozen=True)
class Meaning:
    """One column's role and unit, and why it has them."""

    kind: Kind
    role: Role | None
    seconds: float
    reason: str

    @property
    def unit(self) -> str:
        """The name of a duration's unit, and "" for any other column."""
        return unit_name(self.seconds) if self.role is Role.DURATION else ""


@dataclass(frozen=True)
class Meanings:
    """The meaning of every column of a file. Each change gives new meanings."""

    columns: Mapping[str, Meaning]
    label: str | None
    """The column of classes."""
    other_keys: Mapping[str, Any]

    @classmethod
    def of(cls, flows: Flows) -> Self:
        """As these flows were read."""
        origin = flows.origin
        columns = {
            one.name: Meaning(one.kind, one.role, one.seconds, origin.reasons.get(one.name, ""))
            for one in flows.columns
            if one.name not in flows.store.added
        }
        return cls(columns, origin.label, {"name": origin.format, **origin.profile_keys})

    def with_role(self, column: str, role: Role | None) -> Self:
        """With this role for a column, or none. A role that only one can have moves to it."""
        columns = dict(self.columns)
        for name, meaning in self.columns.items():
            if name == column or (role and role is meaning.role and role not in REPEATABLE):
                given = role if name == column else None
                columns[name] = replace(meaning, role=given, reason=_CHOSEN)
        label = None if column == self.label and role is not Role.LABEL else self.label
        return replace(self, columns=columns, label=label)

    def with_unit(self, column: str, unit: str) -> Self:
        """With one of `UNITS` for the duration."""
        if unit not in UNITS or self.columns[column].role is not Role.DURATION:
            raise SettingError(f"Only a duration has a unit, which is one of {', '.join(UNITS)}.")
        meaning = replace(self.columns[column], seconds=UNITS[unit], reason=_CHOSEN)
        return replace(self, columns={**self.columns, column: meaning})

    def with_label(self, column: str | None) -> Self:
        """With the classes from this column alone, or with none. The former stays no feature."""
        if column == self.label:
            return self
        changed = self.with_role(column, Role.LABEL) if column else self
        alone = [column] if column else []
        return replace(changed, label=column, other_keys={**self.other_keys, "verdict": alone})

    def profile_text(self) -> str:
        """A profile with which the same file is read in this way."""
        roles: dict[str, list[str]] = {}
        for name, meaning in self.columns.items():
            is_unused = meaning.role is Role.LABEL and not self.label  # or it would give classes
            role = Role.IDENTIFIER if is_unused else meaning.role
            roles.setdefault(role or NO_ROLE, []).append(name)
        entries = {"version": 1, **self.other_keys, "label": [self.label] if self.label else []}
        if not keys(entries.get("verdict", ())) & keys(roles.get(Role.LABEL, ())):
            entries["verdict"] = []
        entries["roles"] = dict(sorted(roles.items(), key=lambda entry: entry[0] == NO_ROLE))
        entries["seconds"] = {name: one.seconds for name, one in self.columns.items() if one.unit}
        return _as_toml({name: value for name, value in entries.items() if value})


def _as_toml(entries: Mapping[str, Any]) -> str:
    tables = {name: value for name, value in entries.items() if isinstance(value, dict)}
    lines = [_line(name, value) for name, value in entries.items() if name not in tables]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(_line(key, value) for key, value in table.items())]
    return "\n".join([*lines, ""])


def _line(key: str, value: Any) -> str:
    """TOML spells strings, numbers and lists as JSON does, but has to escape DEL."""
    if not (key.isascii() and key.isidentifier()):
        key = json.dumps(key, ensure_ascii=False)
    line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
    if len(line) > _LINE_WIDTH:
        line = f"{key} = {json.dumps(value, ensure_ascii=False, indent=4)}"
    return line.replace("\x7f", r"\u007f")
