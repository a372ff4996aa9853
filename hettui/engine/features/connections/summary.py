"""Each connection's initiator, sizes and outcome, from its records."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.features.connections import outcomes
from hettui.engine.features.connections.flags import (
    ACK,
    BACK,
    BOTH,
    FLAGS,
    KNOWN,
    PSH,
    RST,
    SUMMARY,
    SYN,
    Signs,
)
from hettui.engine.features.connections.outcomes import Bits
from hettui.engine.features.connections.records import (
    ECHO_REQUESTS,
    ICMP,
    LARGEST_SYN,
    TCP,
    EndHashes,
    RecordReader,
    RowKind,
)
from hettui.engine.features.fields import BYTES, PACKETS, PORTS
from hettui.flows.columns import Role

_FIRST_USER_PORT = 1024
_FTP_DATA = 20  # the one well-known port that servers call from
_FIRST_EPHEMERAL_PORT = 32768  # Linux's; other systems start higher
_BARE = 40  # the bytes of IPv4's and TCP's headers, which is all that a reset has
_BARE_SIZES = (_BARE, 46, 54, 60)  # also padded, with an Ethernet header, or both, or over IPv6
_MOST_PROBES = 3


class Side(NamedTuple):
    """What one end of each connection sent."""

    is_seen: Bools
    """Whether any record counts what it sent."""
    start: Floats
    """Of its first record as the source, or infinity."""
    flags: Signs
    packets: Floats
    bytes: Floats
    port: Floats
    row: Ints
    """The first row that has it as the source, or else the connection's first row."""

    @property
    def packet_size(self) -> Floats:
        """The mean, in bytes."""
        return self.bytes / np.maximum(self.packets, 1)

    def unless(self, swapped: Bools, other: "Side") -> "Side":
        """This side, and `other` where `swapped`."""
        pairs: Iterable[tuple[Any, Any]] = zip(other, self, strict=True)
        return Side._make(np.where(swapped, theirs, ours) for theirs, ours in pairs)


class ConnectionSummary(NamedTuple):
    """Some connections."""

    initiator: Side
    responder: Side
    is_turned: Bools
    """Whether `initiator.row` has the responder as its source."""
    start: Floats
    seconds: Floats
    outcomes: Bits


class _Rows(NamedTuple):
    row: Ints
    source: EndHashes
    start: Floats
    seconds: Floats
    signs: Signs
    is_two_way: Bools


def summarise(
    reader: RecordReader, kind: RowKind, sees_replies: bool, rows: Ints, starts: Ints
) -> ConnectionSummary:
    """The connections whose records are `rows`, each from one of `starts` to the next."""
    fields = reader.fields(reader.store.locate(rows))
    start = fields.raw(Role.TIME)
    seconds = fields.duration().clip(0)
    protocol = reader.protocol(fields)[starts]
    is_tcp = protocol == TCP
    signs = reader.signs(fields)
    is_guess = reader.arrow_has(fields, "?")
    signs[is_guess & (signs & SUMMARY > 0)] &= ~np.uint16(SYN | SYN << BACK)  # it saw no handshake
    packets = fields.sizes(PACKETS)
    sizes = fields.sizes(BYTES)
    is_two_way = (packets[1] > 0) | (sizes[1] > 0) | (kind is RowKind.STATUS)
    source = reader.ends(fields, 1)[0]
    records = _Rows(rows.astype(np.int64), source, start, seconds, signs, is_two_way)
    sides, whole = _totals(records, packets, sizes, starts)
    ports = [reader.port(fields, role)[starts] for role in PORTS]
    one, other = (
        Side._make(field[end] for field in sides)._replace(port=ports[end]) for end in range(2)
    )
    one.flags[~is_tcp] = other.flags[~is_tcp] = 0
    marks = whole.signs
    if kind is RowKind.STATUS:
        swapped = is_guess[starts] & _serves(one.port, other.port)
    else:
        swapped = _second_initiates(one, other, protocol, sees_replies)
    initiator = one.unless(swapped, other)
    responder = other.unless(swapped, one)
    is_answered = np.where(responder.is_seen, 1.0, 0.0 if sees_replies else np.nan)
    if kind is RowKind.STATUS and reader.has_reply_columns:
        is_answered = ((responder.packets > 0) | (responder.bytes > 0)).astype(float)
        is_answered[swapped] = 1.0
    elif kind is RowKind.STATUS:
        spoke = (signs >> BACK & FLAGS > 0) | reader.arrow_has(fields, "<")
        is_silent = (marks & KNOWN > 0) & (initiator.flags & ~np.uint16(SYN) == 0)
        is_silent |= ~is_tcp & (reader.direction is not None)
        is_answered = np.select([np.logical_or.reduceat(spoke, starts), is_silent], [1, 0], np.nan)
    is_sided = (marks & BOTH > 0) | ~whole.is_two_way
    bits = _tcp_outcomes(initiator, responder, marks, is_sided, is_answered, is_guess[starts])
    bits *= is_tcp
    # A lone ACK may be a probe, but data follows a handshake.
    is_implied = np.isnan(is_answered) | (initiator.flags & PSH > 0)
    is_answered[is_implied & (bits & outcomes.ACKNOWLEDGED > 0)] = 1.0
    is_answered[bits & outcomes.REJECTED > 0] = 1.0
    is_stray_reset = (initiator.flags & (SYN | PSH | RST) == RST) & ~responder.is_seen
    is_answered[is_stray_reset] = np.nan
    if (is_blocked := reader.is_blocked(fields)).any():
        is_answered[np.logical_and.reduceat(is_blocked, starts)] = 0.0
    bits[is_answered == 0] |= outcomes.UNANSWERED
    bits[np.isnan(is_answered)] |= outcomes.REPLY_UNKNOWN
    bits[np.isnan(is_answered) & is_tcp] |= outcomes.ENDING_UNKNOWN
    # Argus may count only both sides' packets together, but it tells each side's flags.
    is_half = (marks & (BOTH | SUMMARY) == BOTH) & (initiator.flags & (SYN | ACK) == SYN)
    bits = outcomes.concluded(bits, is_tcp & ((responder.packets == 1) | is_half))
    is_turned = swapped & (other.row == one.row)
    return ConnectionSummary(initiator, responder, is_turned, whole.start, whole.seconds, bits)


def _totals(
    rows: _Rows, packets: tuple[Floats, Floats], sizes: tuple[Floats, Floats], starts: Ints
) -> tuple[Side, _Rows]:
    """Each side, as two lines with the first row's source above, and the connections as rows."""
    shape = (2, len(starts))
    sides = Side(
        np.zeros(shape, bool),
        np.full(shape, np.inf),
        np.zeros(shape, np.uint16),
        np.zeros(shape),
        np.zeros(shape),
        np.zeros(shape),
        np.tile(rows.row[starts], (2, 1)),
    )
    whole = _Rows._make(field[starts] for field in rows)
    _add_up(rows, packets, sizes, np.append(starts, len(rows.row)), sides, whole)
    return sides, whole


@kernel
def _add_up(
    rows: _Rows,
    packets: tuple[Floats, Floats],
    sizes: tuple[Floats, Floats],
    cuts: Ints,
    sides: Side,
    whole: _Rows,
) -> None:
    for one in range(len(cuts) - 1):
        for at in range(cuts[one], cuts[one + 1]):
            source = int(rows.source[at] != whole.source[one])
            if source and sides.row[1, one] == whole.row[one]:
                sides.row[1, one] = rows.row[at]
            for role in range(2):
                end = source ^ role
                sides.is_seen[end, one] |= role == 0 or rows.is_two_way[at]
                sides.flags[end, one] |= rows.signs[at] >> (BACK * role) & FLAGS
                sides.packets[end, one] += packets[role][at]
                sides.bytes[end, one] += sizes[role][at]
            if not rows.is_two_way[at] and rows.start[at] < sides.start[source, one]:
                sides.start[source, one] = rows.start[at]
            whole.signs[one] |= rows.signs[at]
            whole.is_two_way[one] |= rows.is_two_way[at]
            # Offsets keep a duration exact, which adding it to a date would round.
            later = rows.start[at] - whole.start[one]
            if later < 0:
                whole.start[one] = rows.start[at]
                whole.seconds[one] = max(whole.seconds[one] - later, rows.seconds[at])
            elif later >= 0:
                whole.seconds[one] = max(whole.seconds[one], later + rows.seconds[at])


def _serves(port: Floats, other: Floats) -> Bools:
    """Whether the first is a server's port, and the other a client's."""
    is_well_known = (port > 0) & (port < _FIRST_USER_PORT)
    serves: Bools = is_well_known & (port != _FTP_DATA) & (other >= _FIRST_USER_PORT)
    return serves


def _second_initiates(one: Side, other: Side, protocol: Floats, sees_replies: bool) -> Bools:
    """The first rule that holds for just one end decides."""
    is_tcp = protocol == TCP
    is_icmp = np.isin(protocol, ICMP)
    is_paired = one.is_seen & other.is_seen
    has_own_records = np.isfinite(one.start) & np.isfinite(other.start)
    # Where replies are seen, a lone record was not asked for, whatever it looks like.
    may_turn = is_paired | (not sees_replies) | (one.flags & PSH > 0)

    def rules(a: Side, b: Side) -> list[Bools]:
        """What shows `a` to be the initiator."""
        is_probe = is_tcp & (a.packet_size <= LARGEST_SYN) & (b.packets == 1)
        is_reset = (a.flags | b.flags) & (RST | ACK) == RST
        is_midstream = ((a.flags | b.flags) & SYN == 0) & (a.flags > 0)
        return [
            is_icmp & np.isin(b.port, ECHO_REQUESTS),
            has_own_records & (a.flags & SYN > 0) & (b.flags & SYN == 0) & (b.flags & PSH == 0),
            is_probe & (a.packets == 1) & (a.bytes > _BARE) & (b.bytes == _BARE),
            is_probe & (a.packets == 2) & is_reset,
            a.flags & (SYN | ACK) == SYN,
            may_turn & ~a.is_seen & (b.flags == RST | ACK),
            may_turn & ~is_icmp & _serves(b.port, a.port),
            has_own_records & ~is_midstream & (a.start < b.start),
            is_paired & (a.port == _FTP_DATA),
            may_turn & (a.port >= _FIRST_EPHEMERAL_PORT) & (b.port > 0) & ~is_icmp,
            is_paired & (a.port > b.port),
        ]

    second = np.zeros(len(protocol), bool)
    for ours, theirs in reversed(list(zip(rules(one, other), rules(other, one), strict=True))):
        second = np.where(ours != theirs, theirs, second)
    return second


def _tcp_outcomes(
    initiator: Side,
    responder: Side,
    marks: Signs,
    is_sided: Bools,
    is_answered: Floats,
    is_guess: Bools,
) -> Bits:
    """`is_sided` tells where the flags are known to be those of the side that they stand with."""
    sent = initiator.flags
    received = responder.flags
    either = sent | received
    bits: Bits = np.where(is_sided, outcomes.OF_SIDES[sent, received], outcomes.OF_FLAGS[either])
    has_flags = marks & KNOWN > 0
    bits[~has_flags] = 0
    is_one_for_one = (initiator.packets == responder.packets) & (initiator.packets <= _MOST_PROBES)
    is_small = (initiator.packet_size >= _BARE) & (initiator.packet_size <= LARGEST_SYN)
    is_bare_reset = (marks & SUMMARY > 0) & ~is_sided & (either == RST)
    is_total_only = responder.packets == 0
    # A SYN-ACK gets an ACK or a reset, so a SYN that gets one packet and no more was refused.
    rejected = (
        (~is_sided & (either == SYN) & is_one_for_one & (is_answered == 1))
        | (~has_flags & is_one_for_one & is_small & np.isin(responder.packet_size, _BARE_SIZES))
        | (is_bare_reset & ~is_guess & is_one_for_one & ~is_total_only)
        | (is_bare_reset & ~is_guess & np.isnan(is_answered) & (initiator.packets == 2))
        | (~initiator.is_seen & (received == RST | ACK))
    )
    bits[(is_answered == 1) & (received == 0)] &= ~np.uint16(outcomes.SYN_ERROR)
    bits[rejected] = outcomes.REJECTED
    is_retried = is_small & (initiator.packets <= 2 * _MOST_PROBES)
    bits[~has_flags & is_retried & (is_answered == 0)] = outcomes.SYN_ERROR | outcomes.HALF_OPEN
    bits[(marks & SUMMARY > 0) | (either == 0) & is_guess] &= ~np.uint16(outcomes.UNUSUAL)
    bits[is_bare_reset & (initiator.packets > 2)] |= outcomes.ACKNOWLEDGED
    bits[~has_flags] |= outcomes.FLAGS_UNKNOWN
    return bits
