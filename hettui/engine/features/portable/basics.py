"""What a single flow says, in the same terms whatever its format."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress
from hettui.engine.features.connections.outcomes import OUTCOMES, Bits, RowOutcomes
from hettui.engine.features.connections.records import TCP, RecordReader
from hettui.engine.features.connections.table import Joined
from hettui.engine.features.fields import ADDRESSES, BYTES, PACKETS, Fields, RoleColumns
from hettui.flows.columns import Role
from hettui.flows.store import Location, Store
from hettui.flows.table import Flows

# Zeek counts bytes twice. The count with headers is the one that other sensors share.
_WITH_HEADERS = {Role.SOURCE_BYTES: "orig_ip_bytes", Role.DESTINATION_BYTES: "resp_ip_bytes"}
_PAYLOAD_ONLY = ("orig_bytes", "total length of fwd", "totlen")
_WHOLE_FRAMES = (
    *("srcbytes", "totbytes"),  # Argus
    *("bytes_toserver", "flow.bytes_toserver", "netflow.bytes"),  # Suricata
    "src2dst_bytes",  # nfstream
)
_ETHERNET = 14
_IP_AND_TCP = 40
_IP_AND_UDP = 28
_RESENT = (("sloss", "dloss"), ("RETRANSMITTED_IN_PKTS", "RETRANSMITTED_OUT_PKTS"))
_READ = {
    *(Role.TIME, Role.DURATION, Role.END_TIME, Role.DESTINATION_PORT, Role.PROTOCOL),
    *ADDRESSES,
    *BYTES,
    *PACKETS,
}


class InputColumns:
    """Where a format keeps the facts that portable features are made of.

    `flows` has a row for each connection: as it was read, or as `joined` made it.
    """

    def __init__(self, flows: Flows, joined: Joined | None) -> None:
        self.store = flows.store
        self.joined = joined
        self.reader = RecordReader(flows)
        named = {column.name: column for column in flows.columns}
        self.roles = RoleColumns.of(flows.columns)
        self.roles |= {role: named[name] for role, name in _WITH_HEADERS.items() if name in named}
        self.resent = next((pair for pair in _RESENT if set(pair) <= set(named)), ())
        counter = self.roles.get(Role.SOURCE_BYTES) or self.roles.get(Role.BYTES)
        self.byte_counter = counter.name.casefold() if counter else ""
        self.outcomes = RowOutcomes(self.reader)

    def hold(self, flows: Flows, progress: Progress) -> None:
        """Compute the joined columns once, since models read their rows in any order."""
        roles = [column.name for role, column in self.roles.items() if role in _READ]
        names = [*roles, *self.resent, OUTCOMES]
        starts = self.store.starts.tolist()

        def part(start: int, stop: int) -> pa.RecordBatch:
            lines = flows.read(slice(start, stop), names, raw=True)
            return pa.record_batch([_narrowed(line) for line in lines], names)

        parts = flows.runner.here.run(part, list(pairwise(starts)), "Reading connections", progress)
        batches = {f"part-{number}": batch for number, batch in enumerate(parts)}
        self.store = Store(batches, self.store.sizes, ())

    @cached_property
    def facts(self) -> frozenset[str]:
        """The names, as the catalogue uses them, of what this format can tell."""
        has = self.roles.has
        counts_replies = self.roles.counts_replies
        known = {
            **{sizes[1].value: has(sizes[1]) for sizes in (BYTES, PACKETS)},
            **{sizes[2].value: counts_replies(sizes) for sizes in (BYTES, PACKETS)},
            "duration": has(Role.DURATION) or has(Role.TIME, Role.END_TIME),
            "sizes": all(has(total) or has(*ends) for total, *ends in (BYTES, PACKETS)),
            "resent": bool(self.resent),
            "flags": self.outcomes.tells_flags,
            "endings": self.outcomes.tells_endings,
            # Without packet counts, as in KDD, bytes are payload and a reply may have none.
            "replies": counts_replies(PACKETS) or (counts_replies(BYTES) and has(Role.PACKETS)),
            "protocols": has(Role.PROTOCOL),
            "endpoints": has(Role.TIME, Role.SOURCE, Role.DESTINATION),
            "services": has(Role.DESTINATION_PORT) or has(Role.SERVICE),
        }
        known["closings"] = known["endings"]
        if self.joined:
            known |= _joined_facts(self.joined, known)
        return frozenset(name for name, there in known.items() if there)


def _joined_facts(joined: Joined, known: dict[str, bool]) -> dict[str, bool]:
    """Joining tells some facts that no row does, and none about replies that were never seen."""
    has_states = joined.reader.flags is not None
    replies = joined.coverage.sees_replies
    back = (Role.DESTINATION_BYTES.value, Role.DESTINATION_PACKETS.value)
    return {
        **{name: known[name] and replies for name in back},
        "flags": joined.reader.tells_flags,
        "endings": replies and (has_states or known["sizes"]),
        "closings": has_states,
        "replies": replies,
    }


def _narrowed(numbers: Floats) -> pa.Array:
    """In the narrowest unsigned type that holds them exactly, if any does."""
    if 0 <= numbers.min() <= numbers.max() < 2**32 and not (numbers % 1).any():
        return pa.array(numbers.astype(np.min_scalar_type(int(numbers.max()))))
    return pa.array(numbers.copy())  # a view would keep its whole block


class Basics(Fields):
    """The basic features of some rows."""

    def __init__(self, inputs: InputColumns, location: Location) -> None:
        super().__init__(inputs.store, inputs.roles, location)
        self.inputs = inputs

    def size(self, role: Role) -> Floats:
        """One end's packets or bytes. Bytes are IP's, where a sensor counts Ethernet's too."""
        sizes = BYTES if role in BYTES else PACKETS
        end = sizes.index(role) - 1
        size = self.sizes(sizes)[end]
        has_packets = self.roles.counts_replies(PACKETS) if end else self.roles.has(PACKETS[1])
        if sizes is BYTES and has_packets and self.inputs.byte_counter in _WHOLE_FRAMES:
            return np.maximum(size - _ETHERNET * self.sizes(PACKETS)[end], 0.0)
        return size

    def mean_payload(self) -> Floats:
        """Bytes a packet, less the shortest headers that the format's byte count includes."""
        size = ratio(self.total(BYTES), self.total(PACKETS))
        name = self.inputs.byte_counter
        if name.startswith(_PAYLOAD_ONLY):
            return size
        size -= np.where(self.is_tcp(), _IP_AND_TCP, _IP_AND_UDP)
        return np.maximum(size - _ETHERNET * (name in _WHOLE_FRAMES), 0.0)

    def resent(self) -> Floats:
        """Packets sent again, in both directions."""
        forward, back = map(self.column, self.inputs.resent)
        return forward + back

    def ended(self, outcome: int, unknown: int) -> Floats:
        """1 for the connections with this outcome, else 0, or NaN for those with `unknown`."""
        bits = self.outcomes()
        return np.where(bits & outcome, 1.0, np.where(bits & unknown, np.nan, 0.0))

    def outcomes(self) -> Bits:
        """Each connection's outcomes, from its state or flags and its packet counts."""
        inputs = self.inputs
        if inputs.joined:
            return self.column(OUTCOMES).astype(np.uint16)
        return inputs.outcomes(self.by(inputs.reader.roles))

    def service(self) -> list[NDArray[Any]]:
        """The columns that together name a service: protocol and port, or else its name."""
        port = Role.DESTINATION_PORT if self.roles.has(Role.DESTINATION_PORT) else Role.SERVICE
        return [self.cells(role) for role in (port, Role.PROTOCOL) if self.roles.has(role)]

    def is_tcp(self) -> Bools:
        """Which flows are TCP. All are, in a format that does not say."""
        return np.equal(self.inputs.reader.protocol(self), TCP)


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and 0 where there is no whole."""
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)
