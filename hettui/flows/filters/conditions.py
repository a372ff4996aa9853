"""A filter's tree as one function from a block of rows to its matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import methodcaller

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import EXACT_FLOATS, Bools
from hettui.flows.columns import Column, Kind
from hettui.flows.filters.blocks import Block, any_of
from hettui.flows.filters.faults import check_values
from hettui.flows.filters.fields import (
    Coded,
    Field,
    Numbers,
    Texts,
    fields_named,
)
from hettui.flows.filters.hosts import domains_behind, is_side, side_test
from hettui.flows.filters.numbers import NumberTest, number_of, number_test
from hettui.flows.filters.syntax import FilterError, Node, Predicate, Range, Word
from hettui.flows.filters.texts import TextTest, addresses_in, containing, equal_to
from hettui.flows.table import Flows

Test = Callable[[Block], Bools]


def compiled(node: Node, flows: Flows, any_class: bool) -> Test:
    """Every fault in the filter is raised here, before any row is read."""
    if isinstance(node, Predicate):
        return _predicate(node, flows, any_class)
    tests = [compiled(part, flows, any_class) for part in node.parts]
    if node.operator == "not":
        return lambda block: ~tests[0](block)
    if not tests:
        return lambda block: np.ones(len(block), bool)
    if node.operator == "or":
        return any_of(tests)
    return lambda block: reduce(np.logical_and, (test(block) for test in tests))


def any_field(predicates: Sequence[tuple[Field, Predicate]]) -> Test:
    """Whether any of these predicates holds for its field."""
    tests: list[Test] = []
    passes: dict[str, Bools] = {}  # a label and its class are one stored column
    for field, predicate in predicates:
        if isinstance(field, Coded):
            own = text_test(field.column, predicate)(field.values)
            own = own if field.of_stored is None else own[field.of_stored]
            passes[field.stored_as] = own | passes.get(field.stored_as, False)
        else:
            tests.append(_cell_test(field, predicate))
    tests += [methodcaller("texts_that", *column) for column in passes.items()]
    return any_of(tests)


def _cell_test(field: Numbers | Texts, predicate: Predicate) -> Test:
    if isinstance(field, Texts):
        on_texts = text_test(field.column, predicate)
        return lambda block: on_texts(field.read(block.rows))
    on_numbers = number_test(field, predicate)
    if field.flows is not None:
        return lambda block: block.numbers_that(field.column.name, on_numbers)
    return lambda block: on_numbers(field.read(block.rows))


def _predicate(predicate: Predicate, flows: Flows, any_class: bool) -> Test:
    operator = predicate.operator
    values = predicate.values
    ranged = any(isinstance(value, Range) for value in values)
    if operator != "=" and (ranged or (len(values) > 1 and operator != "~")):
        cause = f"{'a range' if ranged else 'a list'} goes with = or !=, not with {operator}."
        raise FilterError(cause, predicate.name.position)
    fields = fields_named(predicate.name, flows)
    domains = domains_behind(predicate, flows)
    check_values(predicate, [*fields, *(field for field, _ in domains)], flows, any_class)
    tests = []
    predicates = list(domains)
    for field in fields:
        sides = [v for v in values if operator == "=" and isinstance(v, Word) and is_side(v, field)]
        if isinstance(field, Coded):
            tests += [side_test(word, field) for word in sides]
        if others := tuple(value for value in values if value not in sides):
            predicates.append((field, replace(predicate, values=others)))
    return any_of([*tests, any_field(predicates)] if predicates else tests)


def text_test(column: Column, predicate: Predicate) -> TextTest:
    """Which of a column's texts a predicate holds for."""
    words = [value for value in predicate.values if isinstance(value, Word)]
    if predicate.operator == "~":
        return any_of([containing(word.text) for word in words])
    if predicate.operator != "=":
        return _order_test(column, predicate, words[0])
    ranges = [_order_test(column, predicate, v) for v in predicate.values if isinstance(v, Range)]
    return any_of([equal_to(words, column), *ranges])


def _order_test(column: Column, predicate: Predicate, value: Word | Range) -> TextTest:
    if isinstance(value, Range) and (test := addresses_in(value)):
        return test
    # A column of numbers with a few stray words is stored as text, and can still be compared.
    field = Numbers(Column(column.name, Kind.NUMBER), lambda rows: np.empty(0), is_wide=True)
    word = value if isinstance(value, Word) else value.first
    if number_of(word.text, field) is None:
        cause = f"{column.name} holds text, which has no order. Use =, != or ~."
        raise FilterError(cause, word.position)
    on_numbers = number_test(field, Predicate(predicate.name, predicate.operator, (value,)))
    return lambda texts: _spelled_numbers_that(texts, on_numbers)


def _spelled_numbers_that(texts: pa.Array, test: NumberTest) -> Bools:
    cells = texts.to_numpy(zero_copy_only=False)
    floats = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
    found = test(floats)
    large = np.flatnonzero(np.abs(floats) >= EXACT_FLOATS / 2)
    whole = large[np.asarray(pc.match_substring_regex(texts.take(large), r"^[+-]?\d{1,20}$"))]
    found[whole] = test(np.array([int(text) for text in cells[whole]], object))
    return found
