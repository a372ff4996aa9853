"""What a column holds, and what it means."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self


class Kind(StrEnum):
    """What a column's cells are."""

    NUMBER = "number"
    TIME = "time"  # seconds since 1970
    TEXT = "text"


class Role(StrEnum):
    """The meaning that a column has in every format."""

    TIME = "time"
    END_TIME = "end_time"
    DURATION = "duration"
    SOURCE = "source"
    SOURCE_PORT = "source_port"
    DESTINATION = "destination"
    DESTINATION_PORT = "destination_port"
    PROTOCOL = "protocol"
    SERVICE = "service"
    STATE = "state"
    BYTES = "bytes"
    SOURCE_BYTES = "source_bytes"
    DESTINATION_BYTES = "destination_bytes"
    PACKETS = "packets"
    SOURCE_PACKETS = "source_packets"
    DESTINATION_PACKETS = "destination_packets"
    LOCAL_SOURCE = "local_source"  # whether the source is on the sensor's own network
    LOCAL_DESTINATION = "local_destination"
    CONNECTION_ID = "connection_id"  # what the sensor calls the connection in all of its logs
    TESTBED = "testbed"  # names the set-up, not the traffic: TCP sequence numbers, sensor names
    IDENTIFIER = "identifier"
    LABEL = "label"
    DOMAIN = "domain"  # the name that the source asked for
    LOGIN = "login"  # "success" or "failure"
    LOGIN_ATTEMPTS = "login_attempts"
    ALERT = "alert"  # the signature of the sensor's most severe alert


CONTEXT = (Role.DOMAIN, Role.LOGIN, Role.LOGIN_ATTEMPTS, Role.ALERT)
"""What a sensor knows of a flow beyond its record. It explains, and is never a feature."""
REPEATABLE = (Role.TESTBED, Role.IDENTIFIER, Role.LABEL)
"""The roles that several columns may have."""
IDENTIFIERS = (Role.IDENTIFIER, Role.CONNECTION_ID)
DAY = 86_400
"""In seconds, as every time is."""
UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9, "min": 60.0}
"""The seconds in each unit that a duration may have."""
_NOT_FEATURES = {*IDENTIFIERS, Role.LABEL, *CONTEXT}
_NOT_BEHAVIOUR = _NOT_FEATURES | {
    Role.TIME,
    Role.END_TIME,
    Role.SOURCE,
    Role.SOURCE_PORT,
    Role.DESTINATION,
    Role.TESTBED,
}


@dataclass(frozen=True)
class Column:
    """One column's name, kind and meaning."""

    name: str
    kind: Kind
    role: Role | None = None
    seconds: float = 1.0
    """For a duration, the seconds in one of its units."""
    categorical: bool = False
    """Whether its numbers name categories, as a protocol number or a flag does."""

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> Self:
        """The column whose `astuple` was stored as this list."""
        name, kind, role, *rest = values
        return cls(name, Kind(kind), role and Role(role), *rest)

    @property
    def is_feature(self) -> bool:
        """Whether analyses may use it. Labels, identifiers and context are no features."""
        return self.role not in _NOT_FEATURES

    @property
    def is_behaviour(self) -> bool:
        """Whether it describes what a flow did, and not who sent it or when."""
        return self.role not in _NOT_BEHAVIOUR and self.kind is not Kind.TIME

    @property
    def is_category(self) -> bool:
        """Whether its values are names, with no order or distance."""
        return self.categorical or self.kind is Kind.TEXT

    @property
    def is_coded(self) -> bool:
        """Whether it is stored as a dictionary. Identifiers never repeat, so they are not."""
        return self.kind is Kind.TEXT and self.role not in IDENTIFIERS


def free_name(name: str, taken: Container[str]) -> str:
    """`name` for an added column, with underscores after it until it is not taken."""
    while name in taken:
        name += "_"
    return name


def unit_name(seconds: float) -> str:
    """The name of the unit of so many seconds."""
    return next((name for name, size in UNITS.items() if size == seconds), f"{seconds:g} s")
