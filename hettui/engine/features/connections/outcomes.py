"""How each connection ended, from whichever states or TCP flags its format records."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats
from hettui.engine.features.connections.flags import FLAGS, LETTERS, letters_of
from hettui.engine.features.connections.records import BYTES, PACKETS, TCP, RecordReader
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.store import Location
from hettui.flows.table import Flows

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
_FLAG_TEXT = re.compile(r"[.FSRPAUEC]{6,9}|[FSRPAUEC]*_[FSRPAUEC]*")  # nfdump | Argus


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


def of_header(flags: int) -> int:
    """From the flags byte of the TCP header, OR-ed over a flow's packets."""
    return of_letters(letters_of(flags))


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


def _of_state(text: str) -> int | None:
    return of_letters(text) if _FLAG_TEXT.fullmatch(text) else _OF_STATE.get(text)


def _of_hex(text: str) -> int | None:
    """Suricata writes 00 for a flow whose handshake it did not follow, whatever its flags were."""
    if not re.fullmatch("[0-9a-fA-F]{1,2}", text):
        return None
    return of_header(int(text, 16)) if int(text, 16) else FLAGS_UNKNOWN | ENDING_UNKNOWN


def _of_history(text: str) -> int:
    """Zeek writes I for FIN with RST, and Q for SYN with either."""
    return UNUSUAL if set(text.upper()) & set("IQ") else 0


class States:
    """The columns that tell how TCP connections ended, each with the bits of its values."""

    def __init__(self, flows: Flows) -> None:
        self.tables: dict[str, Bits] = {}
        self.tells_endings = False
        self.tells_flags = False
        named = {column.name.rpartition(".")[2].casefold(): column for column in flows.columns}
        state = flows.with_role(Role.STATE)
        if flags := named.get("tcp_flags"):
            self._add_flags(flows, flags)
        elif state and state.is_coded:
            self.tells_endings = self._add(flows, state, _of_state)
            texts = flows.values(state.name).to_pylist() if self.tells_endings else []
            self.tells_flags = any(map(_FLAG_TEXT.fullmatch, texts))
        if (history := named.get("history")) and history.is_coded:
            self.tells_flags = self._add(flows, history, _of_history)

    def read(self, column: Callable[[str], NDArray[np.float64]], count: int) -> Bits:
        """The outcomes of `count` rows, given a function that reads a column of them."""
        bits = np.zeros(count, np.uint16)
        for name, table in self.tables.items():
            bits |= table.take(column(name).astype(np.intp), mode="wrap")
        return bits

    def _add_flags(self, flows: Flows, flags: Column) -> None:
        if flags.kind is Kind.NUMBER:
            self.tables[flags.name] = np.array([of_header(byte) for byte in range(256)], np.uint16)
        else:
            self._add(flows, flags, _of_hex)
        self.tells_endings = self.tells_flags = bool(self.tables)

    def _add(self, flows: Flows, column: Column, meaning: Callable[[str], int | None]) -> bool:
        """Use `column`, unless none of its values is understood."""
        bits = [meaning(text.strip()) for text in flows.values(column.name).to_pylist()]
        understood = any(value is not None for value in bits)
        if understood:
            self.tables[column.name] = np.array([value or 0 for value in bits], np.uint16)
        return understood


class RowOutcomes:
    """Reads the outcomes of rows that are connections already: by state, and by what came back."""

    def __init__(self, reader: RecordReader) -> None:
        self.reader = reader
        self.states = States(reader.flows)

    def __call__(self, location: Location) -> Bits:
        reader = self.reader

        def column(name: str) -> Floats:
            line: Floats = reader.store.read(location, [name], finite=True)[0]
            return line

        # Zeek and Argus give TCP's state names to other protocols too.
        is_tcp = reader.protocol(location) == TCP
        stated = self.states.read(column, location.count)
        bits = (stated & ~np.uint16(_REPLIED)) * is_tcp
        counts_packets = reader.counts_replies(PACKETS)
        replies = reader.replies(location, PACKETS if counts_packets else BYTES)
        if reader.has(Role.SOURCE_PACKETS):
            is_brief = reader.number(location, Role.SOURCE_PACKETS) <= _PACKETS_OF_A_REFUSED_SOURCE
            bits[is_brief & (bits & RESET > 0)] |= REJECTED
        is_blank = np.isnan(replies)
        # Bytes may be payload, of which a TCP reply needs none.
        by_state = is_blank | (is_tcp & (not counts_packets))
        spoke = (replies > 0) | (bits & ACKNOWLEDGED > 0) | (by_state & (stated & _REPLIED > 0))
        is_silent = ~is_blank | (stated & SYN_ERROR > 0)
        bits |= ~spoke * np.where(is_silent, np.uint16(UNANSWERED), np.uint16(REPLY_UNKNOWN))
        return concluded(bits, is_tcp & (replies == 1) & counts_packets)
