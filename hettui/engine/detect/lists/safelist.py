"""A safelist's file: a filter on each line, with any behaviours, expiry and comment."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

from hettui.core.errors import InputError
from hettui.core.saving import protect, rewrite
from hettui.engine.detect.behaviours.names import INDICATOR, NAMES
from hettui.engine.detect.lists.clauses import BEHAVIOUR, QUOTED, take_choice, take_clause
from hettui.flows.filters.syntax import FilterError, Logic, Node, Word, list_files, parse
from hettui.flows.indicators import Indicators, read_indicators

_HEADING = "# hettui safelist: FILTER [behaviour=NAME] [until=YYYY-MM-DD]  # why"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_COMMENT = re.compile(rf"{QUOTED}|(?:#|(?<!\S)//|(?<!\S);)(?P<comment>.*)")
_EXPIRY = r"until|expires?|expiry"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ANY_DATE = rf"\d+[-/.]\d+[-/.]\d+|(?:\d\w*\W+)?{_MONTH}\W+(?:\d\w*\W+)?\d{{4}}"
_EXPIRY_IN_COMMENT = re.compile(rf"\b(?:{_EXPIRY})(?: on)?[\s:=]+({_ANY_DATE})", re.I)
_AS_TYPED = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''", "\ufeff\u200b")
_FIX = "Correct it, or start the line with #"


@dataclass(frozen=True)
class Rule:
    """One line of a safelist."""

    line: int
    text: str
    """As it is written, without its comment."""
    comment: str
    filter: Node
    lists: tuple[Indicators, ...]
    """Those that it names with `@`, so that a rule differs once one of them has changed."""
    behaviours: tuple[str, ...]
    """Those that it hides. Indicators are hidden only by a line that names them."""
    until: date | None
    """The last day, in UTC, on which it holds."""

    @property
    def is_expired(self) -> bool:
        """Whether its last day has passed."""
        return self.until is not None and self.until < datetime.now(UTC).date()


@dataclass(frozen=True)
class Safelist:
    """The rules of a file."""

    path: Path | None = None
    rules: tuple[Rule, ...] = ()

    @property
    def list_files(self) -> list[Path]:
        """The files that its lines name with `@`."""
        return [file for rule in self.rules for file in list_files(rule.filter)]

    def fault(self, line: int, error: FilterError) -> InputError:
        """The error for a line whose filter is wrong."""
        cause, _, advice = error.cause.partition(". ")
        fix = f"{advice} {_FIX}".strip()
        return InputError(cause.removesuffix("."), fix, str(self.path), line)


def read_safelist(path: Path | None) -> Safelist:
    """The safelist in a file, which no output may replace from now on."""
    if path is None:
        return Safelist()
    try:
        path = path.expanduser()
        content = path.read_bytes() if path.is_file() else _piped(path, path.stat().st_ino)
    except (OSError, ValueError, RuntimeError) as error:
        cause = f"cannot be read as a safelist ({getattr(error, 'strerror', None) or error})"
        raise InputError(cause, "Name a text file with one filter a line", str(path)) from error
    protect(path)
    return _parsed(path, _lines(content))


def add_rule(path: Path, text: str, comment: str = "") -> None:
    """Append a line, and leave the rest of the file as it is. The file is made if need be."""
    line = f"{text}  # {' '.join(comment.split())}" if comment.strip() else text

    def appended(lines: list[str]) -> list[str]:
        ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        lines = lines or [_HEADING]
        gap = "" if lines[-1].endswith(("\n", "\r")) else ending
        return [*lines[:-1], lines[-1] + gap, line + ending]

    _edit(path, appended)


def remove_rule(path: Path, rule: Rule) -> None:
    """Remove its line, wherever that has moved since it was read."""

    def without(lines: list[str]) -> list[str]:
        same = [
            one.line for one in _parsed(path, lines).rules if one == replace(rule, line=one.line)
        ]
        return [text for number, text in enumerate(lines, 1) if number not in same[:1]]

    _edit(path, without)


@cache
def _piped(path: Path, inode: int) -> bytes:
    """A pipe can be read only once."""
    return path.read_bytes()


def _edit(path: Path, change: Callable[[list[str]], list[str]]) -> None:
    """The result must be a safelist, so no other kind of file is ever written to."""

    def changed(content: bytes) -> bytes:
        lines = change(_lines(content))
        _parsed(path, lines)
        return "".join(lines).encode(*_encoding(content))

    rewrite(path.expanduser(), changed)


def _encoding(content: bytes) -> tuple[str, str]:
    """With the handler of errors that lets a comment in any other encoding be written back."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return ("utf_16", "replace") if is_utf16 else ("utf_8", "surrogateescape")


def _lines(content: bytes) -> list[str]:
    return _LINE.findall(content.decode(*_encoding(content)))


def _parsed(path: Path, lines: list[str]) -> Safelist:
    rules = []
    for number, line in enumerate(lines, 1):
        try:
            rules.append(_rule(number, line.translate(_AS_TYPED).strip(), path.parent))
        except FilterError as error:
            raise Safelist(path).fault(number, error) from None
    return Safelist(path, tuple(filter(None, rules)))


def _rule(number: int, line: str, folder: Path) -> Rule | None:
    remark = next((one for one in _COMMENT.finditer(line) if one["comment"] is not None), None)
    text = line[: remark.start()].strip() if remark else line
    comment = remark["comment"].strip() if remark else ""
    if not text:
        return None
    if re.fullmatch(r"[\w:/*-]*[.:][\w.:/*-]*", text):
        raise FilterError(f"say which end {text[:60]} is: src=, dst= or host= goes before it.", 0)
    expiry, rest = take_clause(text, _EXPIRY, r"[\s:=]+\S+")
    if expiry is None and (found := _EXPIRY_IN_COMMENT.search(comment)):
        expiry = found[1]
    behaviours, rest = take_choice(rest, BEHAVIOUR, NAMES)
    if not (rest.strip() or behaviours):
        raise FilterError("this line has no filter, and would hide every flow.", 0)
    tree = _beside(parse(rest), folder)
    lists = tuple(map(read_indicators, list_files(tree)))
    is_named = INDICATOR in text.casefold()
    behaviours = tuple(
        name for name in behaviours or NAMES if name != INDICATOR or (behaviours and is_named)
    )
    return Rule(number, text, comment, tree, lists, behaviours, _day(expiry) if expiry else None)


def _day(text: str) -> date:
    text = text.strip(" \t:=\"'")
    try:
        return datetime.strptime(re.sub("[/.]", "-", text), "%Y-%m-%d").date()
    except ValueError:
        raise FilterError(
            f"{text!r} is no date in ISO form. Write it as until=2030-12-31.", 0
        ) from None


def _beside(node: Node, folder: Path) -> Node:
    """The lists that it names with `@` are found from the safelist's folder."""
    if isinstance(node, Logic):
        return replace(node, parts=tuple(_beside(part, folder) for part in node.parts))
    values = (
        replace(value, text=str(folder / Path(value.text).expanduser()))
        if isinstance(value, Word) and value.is_file
        else value
        for value in node.values
    )
    return replace(node, values=tuple(values))
