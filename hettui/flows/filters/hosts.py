"""Conditions on who talked: `internal` and `external`, and hosts that go by a name."""

import re
from collections.abc import Callable

from hettui.core.arrays import Bools
from hettui.flows.addresses import has_address, is_address, is_inside
from hettui.flows.filters.blocks import Block
from hettui.flows.filters.fields import Coded, Field, aliased, domain_column, suggestion
from hettui.flows.filters.syntax import FilterError, Predicate, Word
from hettui.flows.inside import LOCAL_FLAGS, flagged_local
from hettui.flows.table import Flows

SIDES = ("internal", "external")
_OF_ADDRESSES = re.compile(r"[\da-f:*./-]*[\d:*.][\da-f:*./-]*|[a-f]{0,4}", re.IGNORECASE)
_LIKE_A_DOMAIN = re.compile(r"[^:/]*\.[^\d.:/*][^.:/]*\.?")
_DASHED_RANGE = re.compile(r"[\d.]+-[\d.]+")


def is_side(word: Word, field: Field) -> bool:
    """Whether this is `internal` or `external` beside addresses. Elsewhere they are plain text."""
    if word.quoted or word.is_file or word.text.casefold() not in SIDES:
        return False
    return isinstance(field, Coded) and (is_end(field) or bool(is_address(field.values).any()))


def is_end(field: Field) -> bool:
    """Whether it is the source or the destination."""
    return field.column.role in LOCAL_FLAGS


def side_test(word: Word, field: Coded) -> Callable[[Block], Bools]:
    """The test for `internal` or `external`. A missing address is neither."""
    inside = is_inside(field.values, field.flows.local)
    known = has_address(field.values)
    role = field.column.role

    def test(block: Block) -> Bools:
        found = block.texts_that(field.stored_as, inside)
        if role in LOCAL_FLAGS:
            found |= flagged_local(block.flows, role, block.rows)
        wanted = found if word.text.casefold() == "internal" else ~found
        return wanted & block.texts_that(field.stored_as, known)

    return test


def domains_behind(predicate: Predicate, flows: Flows) -> list[tuple[Field, Predicate]]:
    """`dst` and `host` also go by the flow's domain, where a value is a name or a list."""
    name = predicate.name
    if name.quoted or name.text.casefold() not in ("dst", "host"):
        return []
    words = (value for value in predicate.values if isinstance(value, Word))
    names = tuple(word for word in words if word.is_file or is_name(word))
    if not names or predicate.operator not in "=~":
        return []
    own = Predicate(name, predicate.operator, names)
    return [(field, own) for field in aliased("domain", flows)]


def is_name(word: Word) -> bool:
    """Whether a word can only mean a host's name, and no address or part of one."""
    if word.text.casefold() in SIDES and not word.quoted:
        return False
    return bool(_LIKE_A_DOMAIN.fullmatch(word.text)) or not _OF_ADDRESSES.fullmatch(word.text)


def holds_names(field: Field) -> bool:
    """Whether it has a host that is no address, as some logs and anonymised datasets do."""
    if not isinstance(field, Coded):
        return True
    return bool((has_address(field.values) & ~is_address(field.values)).any())


def no_address(word: Word, field: Field, flows: Flows) -> FilterError:
    """The fault of a word that no address can equal."""
    if "." not in word.text and suggestion(word.text, SIDES):
        advice = suggestion(word.text, SIDES)
    elif _DASHED_RANGE.fullmatch(word.text):
        advice = " Write a range as 10.0.0.5..10.0.0.9."
    elif not is_name(word):
        advice = " Write 10.0.0.1, 10.0.0.0/24 or 10.0.0.*."
    elif domain_column(flows):
        advice = " A name goes with dst, host or domain, and a file with @, as in dst=@list.txt."
    else:
        advice = " These flows have no domains. A file goes with @, as in dst=@list.txt."
    cause = f"{field.column.name} holds addresses, and {word.text!r} is no address.{advice}"
    return FilterError(cause, word.position)
