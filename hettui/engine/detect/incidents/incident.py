"""`Incident`: one story, as users are told it."""

from dataclasses import dataclass, field, fields
from typing import Any

SEVERAL = "*"


@dataclass(frozen=True)
class Incident:
    """All the flows of one behaviour of one source, or of many against one target."""

    id: int
    """Made from the behaviour and who showed it, so it is the same in every run."""
    behaviour: str
    severity: str
    direction: str
    source: str | None
    destination: str | None
    service: str
    """Each of the three is `SEVERAL` where its flows differ. A table may have no addresses."""
    domain: str | None
    flows: int
    """Its connections, from the first."""
    bytes: int
    times: int
    """How often it began again after a pause."""
    score: float
    """From 0 for low severity, 10 for medium and 20 for high, and under the next."""
    type: str
    repeated: bool
    point: float
    contextual: float
    collective: float
    start: float | None
    end: float | None
    """Seconds since 1970, or places in the order from 1 where a table has no times."""
    lasted: str
    summary: str
    """A sentence for a ticket."""
    reasons: list[str]
    name: str
    """As in "192.0.2.1 > 192.0.2.7 tcp/22"."""
    who: tuple[int | None, ...]
    """The hashes of its source, destination and service. None stands for several."""
    start_time: str | None = None
    end_time: str | None = None
    """`start` and `end` in ISO 8601, where a table has times."""
    indicator: str | None = None
    """The listed address, network or domain that raised it."""
    connection_ids: list[str] = field(default_factory=list)
    """What the sensor calls its first few connections."""
    alerts: list[str] = field(default_factory=list)
    """The commonest of the sensor's own alerts on its flows."""
    addresses: list[str] = field(default_factory=list)
    """Where it has a domain, the addresses that were called, the commonest first."""
    verdict: str | None = None
    note: str = ""

    @property
    def facts(self) -> dict[str, Any]:
        """What users are told."""
        return {name: getattr(self, name) for name in FACTS}


FACTS = [one.name for one in fields(Incident) if one.name not in ("name", "who")]
