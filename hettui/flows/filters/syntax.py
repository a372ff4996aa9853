"""A filter's text as a tree, and values as a filter's text."""

import numbers
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.core.errors import SettingError

MOST_DEPTH = 50
MOST_CHARACTERS = 100_000

_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'""", re.DOTALL)
_NAME = re.compile(r"""[^\s=!<>~(),"'&|]+""")
# A date and its time of day may have a space between them. Two dots always make a range.
_VALUE = re.compile(r"""(?:\d{4}-\d\d-\d\d (?=\d\d?:\d\d))?(?:(?!\.\.)[^\s=<>(),"'&|])+""")
_FILE = re.compile(r"""[^\s(),"'&|]+""")
_OPERATOR = re.compile(r"==|!=|!~|<=|>=|[=<>~]")
_KEYWORD = r"(?i:{})(?![^\s(\"'!])"
_OR = re.compile(r"\|\|?|" + _KEYWORD.format("or"))
_AND = re.compile(r"&&?|" + _KEYWORD.format("and"))
_NOT = re.compile(r"!(?![=~])|" + _KEYWORD.format("not"))
_OPEN, _CLOSE, _COMMA, _DOTS, _AT = map(re.compile, [r"\(", r"\)", ",", r"\.\.", "@"])


class FilterError(SettingError):
    """A fault in a filter. `position` counts its characters from 0."""

    def __init__(self, cause: str, position: int) -> None:
        super().__init__(cause, position)
        self.cause = cause
        self.position = position

    def __str__(self) -> str:
        return f"filter, character {self.position + 1:,}: {self.cause}"


@dataclass(frozen=True)
class Word:
    """A name or a value, and the character at which it starts."""

    text: str
    position: int
    quoted: bool = False
    is_file: bool = False
    """Whether it followed an `@`, and so names a list."""


@dataclass(frozen=True)
class Range:
    """`first..last`, with both ends included."""

    first: Word
    last: Word


@dataclass(frozen=True)
class Predicate:
    """A name, an operator and a list of values, any of which may match."""

    name: Word
    operator: str
    """One of = ~ < <= > >=. The tree holds `!=` and `!~` as the negations of `=` and `~`."""
    values: tuple[Word | Range, ...]


@dataclass(frozen=True)
class Logic:
    """Conditions joined by `and` or `or`, or one under `not`."""

    operator: Literal["and", "or", "not"]
    parts: tuple["Node", ...]


Node = Predicate | Logic


def parse(text: str) -> Node:
    """A filter's tree. An empty filter keeps every row."""
    if len(text) > MOST_CHARACTERS:
        raise FilterError(f"a filter has at most {MOST_CHARACTERS:,} characters.", MOST_CHARACTERS)
    if stray := re.search("[\ud800-\udfff]", text):
        raise FilterError("this byte is no character in the terminal's encoding.", stray.start())
    return _Parser(text).whole() if text.strip() else Logic("and", ())


def list_files(node: Node) -> list[Path]:
    """The files that a filter names with `@`."""
    return [Path(word.text) for word in _file_words(node)]


def with_list_files(text: str, rename: Callable[[str], Sequence[str]]) -> str:
    """The same filter, with the files that `rename` gives for each one that it names with `@`."""
    for word in reversed(_file_words(parse(text))):
        parser = _Parser(text)
        parser.at = word.position
        parser._value()
        files = ",".join(f"@{quoted(name)}" for name in rename(word.text))
        text = text[: word.position] + files + text[parser.at :]
    return text


def _file_words(node: Node) -> list[Word]:
    if isinstance(node, Logic):
        return [word for part in node.parts for word in _file_words(part)]
    return [one for one in node.values if isinstance(one, Word) and one.is_file]


def quoted(value: object) -> str:
    """A value or a column's name, written so that a filter takes it exactly as it is."""
    if value is None or value is pd.NA or value != value:
        return '""'
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(value)) + '"'


def runs(numbers: Ints) -> str:
    """Rising whole numbers as a filter's list, as in `3..5,9`."""
    breaks = np.flatnonzero(np.diff(numbers) != 1)
    firsts = numbers[np.r_[0, breaks + 1]].tolist()
    lasts = numbers[np.r_[breaks, -1]].tolist()
    return ",".join(str(a) if a == b else f"{a}..{b}" for a, b in zip(firsts, lasts, strict=True))


def all_of(*filters: str | None) -> str:
    """One filter that keeps what each of these keeps."""
    given = [text.strip() for text in filters if text and text.strip()]
    return " ".join(f"({text})" if len(given) > 1 and _has_or(text) else text for text in given)


def _has_or(text: str) -> bool:
    tree = parse(text)
    return isinstance(tree, Logic) and tree.operator == "or"


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def whole(self) -> Node:
        tree = self._either(0)
        if self._peek(_CLOSE):
            raise FilterError("this ) closes nothing.", self.at)
        return tree

    def _either(self, depth: int) -> Node:
        parts = [self._both(depth)]
        while self._take(_OR):
            parts.append(self._both(depth))
        return parts[0] if len(parts) == 1 else Logic("or", tuple(parts))

    def _both(self, depth: int) -> Node:
        parts = [self._single(depth)]
        while not (self._peek(_OR) or self._peek(_CLOSE) or self.at == len(self.text)):
            self._take(_AND)
            parts.append(self._single(depth))
        return parts[0] if len(parts) == 1 else Logic("and", tuple(parts))

    def _single(self, depth: int) -> Node:
        if depth > MOST_DEPTH:
            raise FilterError(f"a filter nests at most {MOST_DEPTH} deep.", self.at)
        if self._take(_NOT):
            return Logic("not", (self._single(depth + 1),))
        if opening := self._take(_OPEN):
            inner = self._either(depth + 1)
            if not self._take(_CLOSE):
                raise FilterError("this ( is never closed.", opening.start())
            return inner
        return self._predicate()

    def _predicate(self) -> Node:
        name = self._name()
        operator = self._take(_OPERATOR)
        if not operator:
            cause = f"{name.text!r} needs =, !=, <, <=, >, >=, ~ or !~ and a value after it."
            advice = 'Quote a value that has spaces, as in label="Web Attack".'
            raise FilterError(f"{cause} {advice}", name.position)
        values = [self._value()]
        while self._take(_COMMA):
            values.append(self._value())
        sign = operator[0].removeprefix("!").replace("==", "=")
        predicate = Predicate(name, sign, tuple(values))
        return Logic("not", (predicate,)) if operator[0].startswith("!") else predicate

    def _name(self) -> Word:
        """A quoted name, or all the words up to the operator: `Flow Duration>5` needs no quotes."""
        name = self._word(_NAME, "a condition such as proto=tcp")
        end = self.at
        while not (name.quoted or self._peek(_AND) or self._peek(_OR)) and self._take(_NAME):
            end = self.at
        return name if name.quoted else Word(self.text[name.position : end], name.position)

    def _value(self) -> Word | Range:
        if at := self._take(_AT):
            return Word(self._word(_FILE, "a file's name").text, at.start(), is_file=True)
        first = self._word(_VALUE, 'a value ("" is a missing one)')
        return Range(first, self._word(_VALUE, "the range's end")) if self._take(_DOTS) else first

    def _word(self, bare: re.Pattern[str], wanted: str) -> Word:
        if found := self._take(_QUOTED):
            return Word(re.sub(r"""\\(["'\\])""", r"\1", found[0][1:-1]), found.start(), True)
        if found := self._take(bare):
            return Word(found[0], found.start())
        rest = self.text[self.at : self.at + 12]
        if rest.startswith(('"', "'")):
            raise FilterError("this quote is never closed.", self.at)
        raise FilterError(f"expected {wanted}, not {repr(rest) if rest else 'the end'}.", self.at)

    def _peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return pattern.match(self.text, self.at)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self._peek(pattern):
            self.at = found.end()
        return found
