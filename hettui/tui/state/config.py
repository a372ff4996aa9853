"""The user's `config.toml`: a theme, keys and default settings. Only the workbench reads it."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hettui.core.errors import InputError
from hettui.core.paths import config_dir

VERSION = 1


@dataclass(frozen=True)
class Config:
    """The content of `config.toml`."""

    theme: str | None = None
    keys: dict[str, str] = field(default_factory=dict)
    defaults: dict[str, dict[str, Any]] = field(default_factory=dict)


def config_file() -> Path:
    """Where the config is looked for."""
    return config_dir() / "config.toml"


def read_config() -> Config:
    """The user's config, or an empty one if there is no file."""
    path = config_file()
    if not path.exists():
        return Config()
    entries = read_toml(path, {"theme": str, "keys": dict, "defaults": dict})
    keys = _flattened(entries.get("keys", {}))
    defaults = entries.get("defaults", {})
    for name, value in keys.items():
        if not isinstance(value, str) or not all(map(str.strip, value.split(","))):
            raise InputError(f"{name} names no key", 'Write it as "x" or "x,comma"', str(path))
    for name, value in defaults.items():
        if not isinstance(value, dict):
            fix = "Put it under a heading such as [defaults.map]"
            raise InputError(f"the default {name!r} belongs to no command", fix, str(path))
    return Config(entries.get("theme"), keys, defaults)


def read_toml(path: Path, kinds: dict[str, type]) -> dict[str, Any]:
    """A TOML file whose entries are all named in `kinds`, and are of those types."""
    try:
        entries = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read ({error})", "Mend or remove it", str(path)) from error
    if entries.pop("version", VERSION) != VERSION:
        raise InputError("is for another version of hettui", f"Set version = {VERSION}", str(path))
    for name, value in entries.items():
        if name not in kinds:
            raise InputError(f"there is no entry {name!r}", f"Use {', '.join(kinds)}", str(path))
        if not isinstance(value, kinds[name]):
            wanted = {str: "text in quotes", bool: "true or false", dict: "a table"}[kinds[name]]
            raise InputError(f"{name} must be {wanted}", file=str(path))
    return entries


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `app.quit = "x"` as nested tables; give it back its dotted name."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        nested = isinstance(value, dict)
        flat |= _flattened(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat
