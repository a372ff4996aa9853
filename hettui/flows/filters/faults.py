"""Values that cannot match their column. After `!=` they would quietly keep every flow."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from hettui.flows.addresses import has_address, is_address
from hettui.flows.columns import Role
from hettui.flows.filters import hosts
from hettui.flows.filters.fields import CLASS, Coded, Field, Numbers, suggestion
from hettui.flows.filters.numbers import PROTOCOLS, number_of
from hettui.flows.filters.syntax import FilterError, Predicate, Word
from hettui.flows.filters.texts import containing, equal_to, network_of
from hettui.flows.indicators import read_indicators
from hettui.flows.table import Flows

_LARGEST = {Role.SOURCE_PORT: 65_535, Role.DESTINATION_PORT: 65_535, Role.PROTOCOL: 255}
_OTHER_PROTOCOLS = (  # what Argus, Zeek and nfdump write besides `PROTOCOLS`
    "arp rarp llc lldp man rtp rtcp udt ipx/spx ip ipv6-frag ipv6-route ipv6-no ipv6-opts unas "
    "unknown_transport"
)
_LOGINS = ("success", "failure")


def check_values(predicate: Predicate, fields: Sequence[Field], flows: Flows, live: bool) -> None:
    """Refuse a value that none of these fields could hold. One that a field does hold is fine.

    A `live` log may not yet have shown all its classes and protocols.
    """
    words = [word for word in predicate.values if isinstance(word, Word) and word.text]
    if isinstance(fields[0], Coded) and hosts.is_end(fields[0]):  # a long list, all in one call
        plain = is_address(pa.array([word.text for word in words], pa.string()))
        words = [word for word, fine in zip(words, plain, strict=True) if word.is_file or not fine]
    for word in words:
        if word.is_file:
            _check_list(word, predicate, fields)
        elif predicate.operator in "=~":
            fault = _fault(word, predicate.operator, fields, flows, live)
            if fault and not any(_holds(field, word, predicate.operator) for field in fields):
                raise fault


def _check_list(word: Word, predicate: Predicate, fields: Sequence[Field]) -> None:
    name = predicate.name.text
    if predicate.operator != "=":
        raise FilterError("a list in a file goes with = or !=.", word.position)
    listed = read_indicators(Path(word.text))
    texts = [field for field in fields if not isinstance(field, Numbers)]
    of_traffic = (Role.PROTOCOL, Role.SERVICE, Role.STATE, Role.LABEL, Role.LOGIN, *_LARGEST)
    if all(field.column.role in of_traffic for field in texts):
        cause = f"a list holds addresses and domains, and {name} does not."
        raise FilterError(cause, word.position)
    can_name = any(not hosts.is_end(field) or hosts.holds_names(field) for field in texts)
    if listed.entries and not listed.has_addresses and not can_name:
        cause = f"{word.text!r} lists only domains, and these flows have none for {name}."
        raise FilterError(cause, word.position)


def _fault(
    word: Word, operator: str, fields: Sequence[Field], flows: Flows, live: bool
) -> FilterError | None:
    """What is wrong with the word, should no cell hold it."""
    field = fields[0]
    role = field.column.role
    if hosts.is_side(word, field) and operator == "=":
        return None
    if isinstance(field, Coded) and hosts.is_end(field):
        is_possible = _may_be_host(word, operator, fields)
        return None if is_possible else hosts.no_address(word, field, flows)
    if operator == "~":
        return None
    if fields[-1].column is CLASS and not live:
        listed = f" The classes are normal, {flows.classes.listed()}."
        advice = suggestion(word.text, flows.classes.names)
        cause = f"there is no class {word.text!r}.{advice or listed}"
    elif isinstance(field, Numbers):
        number = number_of(word.text, field)
        if (
            role not in _LARGEST
            or number is None
            or (0 <= number <= _LARGEST[role] and not number % 1)
        ):
            return None
        cause = f"{field.column.name} holds whole numbers from 0 to {_LARGEST[role]}."
    elif not isinstance(field, Coded) or "*" in word.text or live:
        return None
    elif role is Role.PROTOCOL and not _is_protocol(word.text):
        cause = f"{word.text!r} is no protocol.{suggestion(word.text, PROTOCOLS)}"
    elif role is Role.LOGIN and word.text.casefold() not in _LOGINS:
        cause = f"a login is success or failure, not {word.text!r}."
    elif role in (Role.SERVICE, Role.STATE) and _means_addresses(word, field):
        cause = f"{field.column.name} holds no addresses. Use src, dst or host."
    elif role is Role.DOMAIN and ("/" in word.text or word.text.casefold() in hosts.SIDES):
        cause = f"{word.text!r} is no domain. Write one as example.org."
    else:
        return None
    return FilterError(cause, word.position)


def _may_be_host(word: Word, operator: str, fields: Sequence[Field]) -> bool:
    is_partial = operator == "~" or ("*" in word.text and not word.quoted)
    is_placeholder = not has_address(pa.array([word.text]))[0]
    if is_placeholder or _is_address(word, fields[0]) or (is_partial and not hosts.is_name(word)):
        return True
    if (
        not is_partial
        and not word.quoted
        and suggestion(word.text, hosts.SIDES)
        and "." not in word.text
    ):
        return False
    has_domain = fields[-1].column.role is Role.DOMAIN
    if has_domain and hosts.is_name(word) and (is_partial or "." in word.text):
        return "/" not in word.text and not Path(word.text).suffix.endswith(("txt", "csv"))
    return any(hosts.holds_names(field) for field in fields if hosts.is_end(field))


def _is_address(word: Word, field: Field) -> bool:
    return bool(network_of(word, field.column) or is_address(pa.array([word.text]))[0])


def _means_addresses(word: Word, field: Field) -> bool:
    return _is_address(word, field) or word.text.casefold() in hosts.SIDES


def _is_protocol(text: str) -> bool:
    is_number = text.isdecimal() and len(text) < 4 and int(text) <= _LARGEST[Role.PROTOCOL]
    return is_number or text.casefold() in (*PROTOCOLS, *_OTHER_PROTOCOLS.split())


def _holds(field: Field, word: Word, operator: str) -> bool:
    if isinstance(field, Coded):
        test = containing(word.text) if operator == "~" else equal_to([word], field.column)
        return bool(test(field.values).any())
    if not isinstance(field, Numbers) or field.flows is None:
        return False
    number = number_of(word.text, field)
    blocks = field.flows.runner.blocks(len(field.flows), 1)
    return number is not None and any(np.any(field.read(rows) == float(number)) for rows in blocks)
