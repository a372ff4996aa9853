"""How each connection ended, from whichever states or TCP flags its format records."""

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools
from hettui.engine.features.connections.flags import (
    BACK,
    BOTH,
    FLAGS,
    KNOWN,
    LETTERS,
    Signs,
    letters_of,
)
from hettui.engine.features.connections.records import TCP, RecordReader
from hettui.engine.features.fields import BYTES, PACKETS, Fields
from hettui.flows.columns import Role

Bits = NDArray[np.uint16]

SYN_ERROR = 1  # a SYN that no handshake followed
REJECTED = 2  # a SYN answered by a reset
HALF_OPEN = 4  # begun and never closed: the paper's S0 and S1
UNUSUAL = 8  # flags that no TCP stack sends
ACKNOWLEDGED = 16  # proof of a reply, even in a log of one direction
RESET = 32  # reset at a point that the state does not give
UNANSWERED = 64
REPLY_UNKNOWN = 128  # the sensor does not say whether anything came back
FLAGS_UNKNOWN = 256
ENDING_UNKNOWN = 512  # nor whether what came back was a reset
# Every connection has exactly one of the next three.
FAILED = 1024  # unanswered, rejected, or ended before its handshake did
ANSWERED = 2048  # by more than a reset
UNKNOWN = 4096
OPEN = 8192  # answered, and not closed when the sensor last wrote of it
_REPLIED = 16384  # the state implies a reply, which matters where no packets are counted

OUTCOMES = "\0outcomes"
"""The hidden column of these bits, in connections that were joined from rows."""
_PACKETS_OF_A_REFUSED_SOURCE = 2

_OF_STATE = {
    # Zeek, and KDD after it
    "S0": SYN_ERROR | HALF_OPEN,
    "S1": HALF_OPEN | _REPLIED,
    "SH": SYN_ERROR,
    "RSTOS0": SYN_ERROR,
    "REJ": REJECTED | _REPLIED,
    **dict.fromkeys(["SF", "S2", "S3", "RSTO", "RSTR", "RSTRH", "SHR"], _REPLIED),
    "OTH": 0,
    # Argus
    **dict.fromkeys(["REQ", "INT"], SYN_ERROR | HALF_OPEN),
    **dict.fromkeys(["ACC", "CON", "EST"], HALF_OPEN | _REPLIED),
    **dict.fromkeys(["FIN", "CLO"], _REPLIED),
    "TIM": 0,
    "RST": RESET,
}


def of_letters(text: str) -> int:
    """From flags as letters: all together, or the source's, `_`, and the destination's."""
    sent, _, received = text.partition("_")
    seen = set(text) & set(LETTERS)
    bits = ACKNOWLEDGED if "A" in seen else 0
    if "S" in sent and "A" not in seen:
        bits |= SYN_ERROR
    if "S" in sent and not seen & {"F", "R"}:
        bits |= HALF_OPEN
    if "_" in text:
        refused = set(sent) & set(LETTERS) == {"S"} and "R" in received and "S" not in received
    else:
        refused = seen - {"S"} == {"R", "A"}
    if refused:
        bits |= REJECTED
    if not seen or ("A" not in sent and set(sent) & set("FPU")):
        bits |= UNUSUAL
    return bits


_EVERY = [letters_of(flags) for flags in range(FLAGS + 1)]
OF_FLAGS = np.array([of_letters(either) for either in _EVERY], np.uint16)
"""By the flags that either side sent."""
OF_SIDES = np.array([[of_letters(f"{a}_{b}") for b in _EVERY] for a in _EVERY], np.uint16)
"""By the initiator's flags, and then the responder's."""


def concluded(bits: Bits, has_one_tcp_reply: Bools) -> Bits:
    """With the verdict. One TCP packet in reply is a reset or half a handshake."""
    return _CONCLUSIONS.take(bits | has_one_tcp_reply * np.uint16(FAILED))


def _conclusion(bits: int) -> int:
    if bits & (UNANSWERED | REJECTED):
        return bits | FAILED
    if bits & (REPLY_UNKNOWN | ENDING_UNKNOWN):
        return bits & ~FAILED | UNKNOWN
    if bits & (FAILED | SYN_ERROR):
        return bits | FAILED
    return bits | ANSWERED | (OPEN if bits & HALF_OPEN else 0)


_CONCLUSIONS = np.array([_conclusion(bits) for bits in range(ANSWERED)], np.uint16)


def _of_signs(signs: Signs) -> Bits:
    """Suricata writes 00 for a flow whose handshake it did not follow, whatever its flags were."""
    sent = signs & FLAGS
    bits = np.where(signs & BOTH, OF_SIDES[sent, signs >> BACK & FLAGS], OF_FLAGS[sent])
    return np.where(signs & KNOWN, bits, np.uint16(FLAGS_UNKNOWN | ENDING_UNKNOWN))


def _of_history(text: str) -> int:
    """Zeek writes I for FIN with RST, and Q for SYN with either."""
    return UNUSUAL if set(text.upper()) & set("IQ") else 0


class RowOutcomes:
    """Reads the outcomes of rows that are connections already: by state, and by what came back."""

    def __init__(self, reader: RecordReader) -> None:
        self.reader = reader
        self.tables: dict[str, Bits] = {}
        """For each column that tells of them, the bits of its codes."""
        flags = reader.flags
        state = reader.roles.get(Role.STATE)
        self.tells_flags = reader.tells_flags
        if flags and reader.tells_flags:
            self.tables[flags.name] = _of_signs(flags.signs)
        elif state and state.is_coded and _OF_STATE.keys() & (texts := reader.texts(state)):
            self.tables[state.name] = np.array([_OF_STATE.get(t, 0) for t in texts], np.uint16)
        self.tells_endings = bool(self.tables)
        if history := reader.named("history"):
            meanings = [_of_history(text) for text in reader.texts(history)]
            self.tables[history.name] = np.array(meanings, np.uint16)
            self.tells_flags = True

    def __call__(self, fields: Fields) -> Bits:
        reader = self.reader
        stated = np.zeros(fields.count, np.uint16)
        for name, table in self.tables.items():
            stated |= fields.looked_up(reader.flows.column(name), table)
        # Zeek and Argus give TCP's state names to other protocols too.
        is_tcp = reader.protocol(fields) == TCP
        bits = (stated & ~np.uint16(_REPLIED)) * is_tcp
        counts_packets = reader.roles.counts_replies(PACKETS)
        replies = fields.replies(PACKETS if counts_packets else BYTES)
        if reader.roles.has(Role.SOURCE_PACKETS) and (is_reset := bits & RESET > 0).any():
            is_brief = fields.number(Role.SOURCE_PACKETS) <= _PACKETS_OF_A_REFUSED_SOURCE
            bits[is_brief & is_reset] |= REJECTED
        is_blank = np.isnan(replies)
        # Bytes may be payload, of which a TCP reply needs none.
        by_state = is_blank | (is_tcp & (not counts_packets))
        spoke = (replies > 0) | (bits & ACKNOWLEDGED > 0) | (by_state & (stated & _REPLIED > 0))
        is_silent = ~is_blank | (stated & SYN_ERROR > 0) | reader.is_blocked(fields)
        bits |= ~spoke * np.where(is_silent, np.uint16(UNANSWERED), np.uint16(REPLY_UNKNOWN))
        return concluded(bits, is_tcp & (replies == 1) & counts_packets)
