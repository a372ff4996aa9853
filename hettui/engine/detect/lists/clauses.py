"""Clauses about incidents, such as `behaviour=beacon`, that stand among a filter's conditions."""

import re
from collections.abc import Sequence

from hettui.flows.filters import FilterError
from hettui.flows.filters.fields import suggestion

QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
BEHAVIOUR = "behaviou?rs?"

_BETWEEN_WORDS = r"[\s_-]?"
_BOUND_BEFORE = re.compile(r"(\bor|\bnot|[|!])\s*$", re.IGNORECASE)
_BOUND_AFTER = re.compile(r"\s*(or\b|\|)", re.IGNORECASE)
_AND = r"(?:\band\b|&&?|[,;])"


def take_clause(text: str, name: str, value: str) -> tuple[str | None, str]:
    """The value of the clause that the pattern `name` begins, and `text` with blanks in its place.

    A clause holds for the whole line, so it may not stand under `or`, `not` or brackets.
    """
    pattern = rf"{QUOTED}|(?P<and>{_AND}\s*)?(?<![\w.=~@/-])(?:{name})(?P<value>{value})"
    clauses = [one for one in re.finditer(pattern, text, re.IGNORECASE) if one["value"]]
    if not clauses:
        return None, text
    clause = clauses[-1]
    before = text[: clause.start()]
    after = text[clause.end() :]
    bare = re.sub(QUOTED, "", before)
    is_bound = _BOUND_BEFORE.search(before) or _BOUND_AFTER.match(after)
    if len(clauses) > 1 or is_bound or bare.count("(") > bare.count(")"):
        cause = f"{clause[0].strip()!r} holds for the whole line. Give it once, and outside"
        raise FilterError(f"{cause} any or, not and brackets.", clause.start())
    if not before.strip():
        after = re.sub(rf"^\s*{_AND}", lambda found: " " * len(found[0]), after, flags=re.I)
    return clause["value"], before + " " * len(clause[0]) + after


def take_choice(text: str, name: str, choices: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """Which of `choices` a clause such as `name=a,b` or `name!=a` keeps: none if there is none."""
    known = "|".join(choice.replace(" ", _BETWEEN_WORDS) for choice in choices)
    word = rf"""(?:{QUOTED}|(?:{known})(?![\w-])|[^\s,()"']+)"""
    value, rest = take_clause(text, name, rf"\s*(?:!=|==?)\s*{word}(?:\s*,\s*{word}(?![\w=]))*")
    if value is None:
        return (), text
    by_letters = {_letters(choice): choice for choice in choices}
    named = []
    for given in value.lstrip(" \t!=").split(","):
        if _letters(given) not in by_letters:
            advice = suggestion(given, choices) or f" Use one of: {', '.join(choices)}."
            raise FilterError(f"{given.strip()!r} is not known.{advice}", text.find(given))
        named.append(by_letters[_letters(given)])
    is_negated = value.lstrip().startswith("!")
    return tuple(choice for choice in choices if (choice in named) != is_negated), rest


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
