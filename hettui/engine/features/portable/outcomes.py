"""How each connection ended, from whichever states or TCP flags its format records."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hettui.flows.columns import Column, Kind, Role
from hettui.flows.table import Flows

Bits = NDArray[np.uint8]

SYN_ERROR = 1  # a SYN that no handshake followed
REJECTED = 2  # a SYN answered by a reset
HALF_OPEN = 4  # begun and never closed: the paper's S0 and S1
UNUSUAL = 8  # flags that no TCP stack sends
ACKNOWLEDGED = 16  # proof of a reply, even in a log of one direction
RESET = 32  # reset at a point that the state does not give
UNANSWERED = 64

_OF_STATE = {
    # Zeek, and KDD after it
    "S0": SYN_ERROR | HALF_OPEN,
    "S1": HALF_OPEN,
    "SH": SYN_ERROR,
    "RSTOS0": SYN_ERROR,
    "REJ": REJECTED,
    **dict.fromkeys(["SF", "S2", "S3", "RSTO", "RSTR", "RSTRH", "SHR", "OTH"], 0),
    # Argus
    **dict.fromkeys(["REQ", "INT"], SYN_ERROR | HALF_OPEN),
    **dict.fromkeys(["ACC", "CON", "EST"], HALF_OPEN),
    **dict.fromkeys(["FIN", "CLO", "TIM"], 0),
    "RST": RESET,
}
_LETTERS = "FSRPAU"  # in the order of their bits in the TCP header
_FLAG_TEXT = re.compile(r"[.FSRPAUEC]{6,9}|[FSRPAUEC]*_[FSRPAUEC]*")  # nfdump | Argus


def of_letters(text: str) -> int:
    """From flags as letters: all together, or the source's, `_`, and the destination's."""
    sent, _, received = text.partition("_")
    seen = set(text) & set(_LETTERS)
    bits = ACKNOWLEDGED if "A" in seen else 0
    if "S" in sent and "A" not in seen:
        bits |= SYN_ERROR
    if "S" in sent and not seen & {"F", "R"}:
        bits |= HALF_OPEN
    if "_" in text:
        refused = set(sent) & set(_LETTERS) == {"S"} and "R" in received and "S" not in received
    else:
        refused = seen - {"S"} == {"R", "A"}
    if refused:
        bits |= REJECTED
    if not seen or ("A" not in sent and set(sent) & set("FPU")):
        bits |= UNUSUAL
    return bits


def of_header(flags: int) -> int:
    """From the flags byte of the TCP header, OR-ed over a flow's packets."""
    return of_letters("".join(name for bit, name in enumerate(_LETTERS) if flags >> bit & 1))


def _of_state(text: str) -> int | None:
    return of_letters(text) if _FLAG_TEXT.fullmatch(text) else _OF_STATE.get(text)


def _of_hex(text: str) -> int | None:
    return of_header(int(text, 16)) if re.fullmatch("[0-9a-fA-F]{1,2}", text) else None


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
        bits = np.zeros(count, np.uint8)
        for name, table in self.tables.items():
            bits |= table.take(column(name).astype(np.intp), mode="wrap")
        return bits

    def _add_flags(self, flows: Flows, flags: Column) -> None:
        if flags.kind is Kind.NUMBER:
            self.tables[flags.name] = np.array([of_header(byte) for byte in range(256)], np.uint8)
        else:
            self._add(flows, flags, _of_hex)
        self.tells_endings = self.tells_flags = bool(self.tables)

    def _add(self, flows: Flows, column: Column, meaning: Callable[[str], int | None]) -> bool:
        """Use `column`, unless none of its values is understood."""
        bits = [meaning(text.strip()) for text in flows.values(column.name).to_pylist()]
        understood = any(value is not None for value in bits)
        if understood:
            self.tables[column.name] = np.array([value or 0 for value in bits], np.uint8)
        return understood
