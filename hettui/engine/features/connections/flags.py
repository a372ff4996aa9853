"""TCP flags and Argus's states, in every spelling, as bits.

A record's *signs* are the flags that its source sent, those that came back (shifted by `BACK`),
and what else its state implies.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.flows.columns import Column, Kind, Role
from hettui.flows.table import Flows

Signs = NDArray[np.uint16]

LETTERS = "FSRPAU"  # in the order of their bits in the TCP header
FIN, SYN, RST, PSH, ACK, URG = (1 << bit for bit in range(len(LETTERS)))
FLAGS = 0x3F
BACK = 6
KNOWN = 1 << 12  # the record has a state or flags, even if no flag is set
OPENS = 1 << 13  # it holds its connection's first packet, or the answer to it
SUMMARY = 1 << 14  # its state sums up the connection so far, and not this record's packets
BOTH = 1 << 15  # it tells which side sent which flags

_ONE_SIDE = re.compile(r"[. FSRPAUECNX78]+")  # nfdump's "...AP.SF", SiLK's "FS PA", `ra -Zs`
_BOTH_SIDES = re.compile(r"[FSRPAUEC78]*_[FSRPAUEC78]*")  # `ra -Zb`
_TRANSITIONS = re.compile(r"s?S?E?f?F?R?")  # `ra -z`
_WORDS = re.compile(r"(\W*(FIN|SYN|RST|PSH|ACK|URG|ECE|CWR|AE))+\W*", re.IGNORECASE)  # netfilter
_HEX = re.compile(r"(0x)?[0-9a-fA-F]{1,3}")
_NAMES = ("tcpflags", "tcpcontrolbits", "flags", "flg")


def of_letters(text: str) -> int:
    """From flags as letters: one side's, or the source's, `_`, and the destination's."""
    sent, parted, received = text.partition("_")
    signs = KNOWN | _bits(sent) | _bits(received) << BACK | (BOTH if parted else 0)
    return signs | OPENS if "S" in text else signs


def _of_words(text: str) -> int:
    names = re.findall("FIN|SYN|RST|PSH|ACK|URG", text.upper())
    return of_letters("".join(name[0] for name in names))


def of_header(flags: int) -> int:
    """From the flags byte, OR-ed over a record's packets. Sensors write 0 when they cannot tell."""
    return KNOWN | flags & FLAGS | (OPENS if flags & SYN else 0) if flags else 0


def letters_of(flags: int) -> str:
    """One side's flags as letters."""
    return "".join(letter for bit, letter in enumerate(LETTERS) if flags >> bit & 1)


def _bits(letters: str) -> int:
    return sum(1 << bit for bit, letter in enumerate(LETTERS) if letter in letters)


def _summary(letters: str) -> int:
    signs = of_letters(letters) | SUMMARY
    return signs & ~OPENS if signs & ACK else signs


_ARGUS_STATES = {
    **dict.fromkeys(["REQ", "INT"], _summary("S_")),
    "ACC": _summary("S_SA"),
    **dict.fromkeys(["CON", "EST"], _summary("SA_SA")),
    **dict.fromkeys(["FIN", "CLO"], _summary("FSA_FSA")),
    "RST": _summary("R"),  # by either side, at any point
    "TIM": SUMMARY,
}


def _of_transitions(text: str) -> int:
    """s is the SYN, S its answer, E established, f and F the FINs, and R either side's reset."""
    sent = "S" * ("s" in text) + "A" * ("E" in text) + "F" * ("f" in text)
    received = "SA" * ("S" in text) + "A" * ("E" in text) + "F" * ("F" in text)
    if "R" in text:
        return _summary(f"{sent}R_{received}" if received else f"{sent}_RA")
    return _summary(f"{sent}_{received}")


def _of_text(text: str) -> int | None:
    if text in _ARGUS_STATES:
        return _ARGUS_STATES[text]
    if _HEX.fullmatch(text) and (text.startswith("0x") or not text.isalpha() or text.islower()):
        return of_header(int(text, 16))
    is_flags = _BOTH_SIDES.fullmatch(text) or _ONE_SIDE.fullmatch(text)
    return of_letters(text) if is_flags else None


class FlagColumn(NamedTuple):
    """A column of TCP flags or of Argus's states."""

    name: str
    signs: Signs
    """For each code, or for each value of the flags byte."""
    is_argus: bool
    is_letters: bool


_OF_BYTE = np.array([of_header(byte) for byte in range(256)], np.uint16)
ZEEK_STATES = {
    "S0",
    "S1",
    "S2",
    "S3",
    "REJ",
    "RSTO",
    "RSTR",
    "RSTOS0",
    "RSTRH",
    "SH",
    "SHR",
    "OTH",
}


def flag_column(flows: Flows) -> FlagColumn | None:
    """The state column if it holds flags or Argus's states, or else one that is named for flags."""
    named = [column for column in flows.columns if _is_named_for_flags(column)]
    for column in filter(None, [flows.with_role(Role.STATE), *named]):
        if column.kind is Kind.NUMBER and column in named and _has_any(flows, column):
            return FlagColumn(column.name, _OF_BYTE, False, False)
        if column.is_coded and (found := _of_texts(column.name, flows)):
            return found
    return None


def _has_any(flows: Flows, column: Column) -> bool:
    """Some exporters record no flags, and write 0 throughout."""
    store = flows.store
    parts = range(len(store.sizes))
    return any((store.numbers(part, column.name) > 0).any() for part in parts)


def _is_named_for_flags(column: Column) -> bool:
    return re.sub(r"[\W_]", "", column.name.rpartition(".")[2].casefold()) in _NAMES


def _of_texts(name: str, flows: Flows) -> FlagColumn | None:
    texts = [text.strip() for text in flows.values(name).to_pylist()]
    written = set(texts) - {""}
    if written & ZEEK_STATES or written == {"SF"}:
        return None
    # FIN and RST alone are Argus's states too.
    if all(map(_WORDS.fullmatch, written)) and written - _ARGUS_STATES.keys():
        words = np.array([_of_words(text) if text else 0 for text in texts], np.uint16)
        return FlagColumn(name, words, False, False)
    has_transitions = any(_TRANSITIONS.fullmatch(t) and set(t) & set("sEf") for t in written)

    def meaning(text: str) -> int | None:
        is_transitions = has_transitions and text and _TRANSITIONS.fullmatch(text)
        return _of_transitions(text) if is_transitions else _of_text(text)

    signs = _table(texts, meaning)
    if signs is None:
        return None
    is_argus = bool((signs & (SUMMARY | BOTH)).any())
    is_letters = any(_ONE_SIDE.fullmatch(text) for text in written)
    return FlagColumn(name, signs, is_argus, is_letters)


def _table(texts: Sequence[str], meaning: Callable[[str], int | None]) -> Signs | None:
    signs = [meaning(text) for text in texts]
    if all(one is None for one in signs):
        return None
    return np.array([one or 0 for one in signs], np.uint16)
