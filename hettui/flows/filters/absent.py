"""Values that a text column could hold and never does, as in `state!=SFF`.

They are no fault, since one filter may serve many files. But they may be mistyped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from hettui.flows.filters.conditions import text_test
from hettui.flows.filters.fields import Coded, Field, Numbers, fields_named, suggestion
from hettui.flows.filters.hosts import domains_behind, is_side
from hettui.flows.filters.syntax import Node, Predicate, Word, parse
from hettui.flows.table import Flows

_MOST_NOTES = 3
_LONGEST_TYPED_LIST = 20
"""A longer list was pasted, and most of it is expected to be absent."""
_MOST_COMPARED = 5_000
_MOST_LISTED_CHARACTERS = 80


def absent_values(flows: Flows, text: str) -> tuple[str, ...]:
    """A note on each of the first few such values in a filter that has no fault."""
    return tuple(dict.fromkeys(islice(_notes(parse(text), flows), _MOST_NOTES)))


def _notes(node: Node, flows: Flows) -> Iterator[str]:
    if not isinstance(node, Predicate):
        for part in node.parts:
            yield from _notes(part, flows)
        return
    if node.operator not in ("=", "~") or len(node.values) > _LONGEST_TYPED_LIST:
        return
    own = fields_named(node.name, flows)
    if any(isinstance(field, Numbers) for field in own):
        return
    for word in node.values:
        if not isinstance(word, Word) or not word.text or word.is_file or is_side(word, own[0]):
            continue
        alone = replace(node, values=(word,))
        fields = [*own, *(field for field, _ in domains_behind(alone, flows))]
        if any(_ever_holds(alone, field, flows) for field in fields):
            continue
        if node.operator == "~":
            yield f"{node.name.text} never contains {word.text!r}."
        else:
            yield f"{node.name.text} is never {word.text!r}.{_advice(word, fields)}"


def _ever_holds(predicate: Predicate, field: Field, flows: Flows) -> bool:
    test = text_test(field.column, predicate)
    if isinstance(field, Coded):
        return bool(test(field.values).any())
    return any(test(field.read(rows)).any() for rows in flows.runner.blocks(len(flows), 1))


def _advice(word: Word, fields: Sequence[Field]) -> str:
    """The nearest value, or else all of them if they are few."""
    dictionaries = [field.values for field in fields if isinstance(field, Coded)]
    if sum(map(len, dictionaries)) > _MOST_COMPARED:
        return ""
    values = sorted({value for one in dictionaries for value in one.to_pylist() if value})
    is_pattern = "*" in word.text or "/" in word.text
    if not is_pattern and (nearest := suggestion(word.text, values)):
        return nearest
    listed = ", ".join(values)
    return f" Its values are {listed}." if 0 < len(listed) <= _MOST_LISTED_CHARACTERS else ""
