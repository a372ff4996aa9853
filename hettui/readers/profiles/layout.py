"""What each partition says about its columns, as JSON under the schema's key `hettui`."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

import pyarrow as pa

from hettui.core.errors import InputError
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.labels import NORMAL_NAME
from hettui.readers.profiles.profile import NO_ROLE, Profile

KEY = b"hettui"
_VERSION = 1


class StoredProfile(Profile):
    """A layout as a profile. It decides every column, and so nothing is inferred."""


def stored_reasons(names: Iterable[str]) -> dict[str, str]:
    """Why the columns of a partition have their roles."""
    return dict.fromkeys(names, "stored with the partitions")


@dataclass(frozen=True)
class Layout:
    """The columns of a partition, with their kinds and roles."""

    format: str
    """The format that the flows first came in."""
    columns: tuple[Column, ...]
    label: str | None
    """The column of classes, whose spellings are already merged."""

    def as_metadata(self) -> dict[bytes, str]:
        """As a Parquet schema's metadata."""
        return {KEY: json.dumps({"version": _VERSION, **asdict(self)})}

    @property
    def profile(self) -> Profile:
        """The profile that gives these roles and classes back when the files are parsed."""
        named = {role: [c.name for c in self.columns if c.role is role] for role in (*Role, None)}
        return StoredProfile(
            name=self.format,
            label=(self.label,) if self.label else (),
            verdict=(self.label,) if self.label else (),
            normal=(NORMAL_NAME,),
            categorical=tuple(column.name for column in self.columns if column.categorical),
            roles={role or NO_ROLE: tuple(names) for role, names in named.items() if names},
            seconds={column.name: column.seconds for column in self.columns},
        )


def layout_of(schema: pa.Schema, file: str) -> Layout | None:
    """None for a file that `convert` did not write, or whose columns were changed since."""
    if KEY not in (schema.metadata or {}):
        return None
    try:
        stated = json.loads(schema.metadata[KEY])
        if stated["version"] != _VERSION:
            raise InputError("was written by a newer hettui", "Upgrade hettui", file)
        columns = tuple(
            Column(**one | {"kind": Kind(one["kind"]), "role": one["role"] and Role(one["role"])})
            for one in stated["columns"]
        )
        layout = Layout(stated["format"], columns, stated["label"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError("has damaged notes on its columns", "Convert it again", file) from error
    return layout if schema.names == [column.name for column in columns] else None
