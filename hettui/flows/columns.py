"""What a column holds, and what it means."""

from dataclasses import dataclass
from enum import StrEnum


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
    TESTBED = "testbed"  # names the set-up, not the traffic: TCP sequence numbers, sensor names
    IDENTIFIER = "identifier"
    LABEL = "label"
    DOMAIN = "domain"  # the name that the source asked for
    LOGIN = "login"  # "success" or "failure"
    LOGIN_ATTEMPTS = "login_attempts"
    ALERT = "alert"  # the signature of the sensor's most severe alert


CONTEXT = (Role.DOMAIN, Role.LOGIN, Role.LOGIN_ATTEMPTS, Role.ALERT)
"""What a sensor knows of a flow beyond its record. It explains, and is never a feature."""
_NOT_FEATURES = {Role.IDENTIFIER, Role.LABEL, *CONTEXT}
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
        return self.kind is Kind.TEXT and self.role is not Role.IDENTIFIER
