"""From any table's columns to the matrix that a model was trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.errors import InputError
from hettui.core.wording import first_few
from hettui.flows.columns import Kind, Role
from hettui.flows.table import Flows

MOST_CATEGORIES = 1000
_LARGEST = 1e30  # sums of such numbers still fit in the float32 that trees and networks use
_UNSET = ("", "-")
_AS_NUMBERS = dict.fromkeys((*_UNSET, "false"), "0") | {"true": "1"}
_ROWS_GLANCED_AT = 1000


@dataclass(frozen=True)
class Feature:
    """One column, as a model reads it."""

    name: str
    role: Role | None = None
    categories: tuple[str, ...] = ()
    """A text column's values in training, commonest first. Any other has the next code."""
    categorical: bool = False
    """Whether its values name things, as text, flags and protocol numbers do."""

    @property
    def is_text(self) -> bool:
        """Whether its values are coded by `categories`."""
        return bool(self.categories)

    @property
    def is_empty(self) -> bool:
        """Whether training saw no value in it."""
        return self.is_text and set(self.categories) <= set(_UNSET)


@dataclass(frozen=True)
class FeatureEncoder:
    """A model's features: numbers as they are, 0 for a missing one, and text as ordinal codes."""

    features: tuple[Feature, ...]

    @classmethod
    def fit(cls, flows: Flows, rows: Ints, columns: Sequence[str]) -> "FeatureEncoder":
        """Learn the codes from `rows` alone."""
        return cls(tuple(_feature(flows, rows, name) for name in columns))

    @classmethod
    def fit_together(
        cls, samples: Sequence[tuple[Flows, Ints]], columns: Sequence[str]
    ) -> "FeatureEncoder":
        """One coding for the rows of several tables, however each has typed a column."""
        return cls(tuple(_shared_feature(samples, name) for name in columns))

    def reader(self, flows: Flows) -> Callable[[Rows], Floats]:
        """A function from rows of `flows` to their matrix, whatever its column order and codes."""
        names = columns_in(flows, [feature.name for feature in self.features])
        recoders = [_recoder(f, flows, name) for f, name in zip(self.features, names, strict=True)]

        def read(rows: Rows) -> Floats:
            lines = flows.read(rows, names)
            for line, recode in zip(lines, recoders, strict=True):
                if recode:
                    line[:] = recode(line)
            return np.clip(lines, -_LARGEST, _LARGEST, out=lines).T

        return read

    def cautions(self, flows: Flows) -> list[str]:
        """Name the text columns that `flows` fills in its own way, as with 6 for `tcp`."""
        x = self.reader(flows)(np.arange(0, len(flows), len(flows) // _ROWS_GLANCED_AT + 1))
        strange = first_few(
            [
                feature.name
                for feature, codes in zip(self.features, x.T, strict=True)
                if feature.is_text and np.mean(codes == len(feature.categories)) > 0.5
            ]
        )
        return [f"Most values were not seen in training, in: {strange}."] if strange else []


def columns_in(flows: Flows, wanted: Sequence[str]) -> list[str]:
    """The features by these names, in any letter case, or an error that names the missing."""
    names = {name.strip().casefold(): name for name in flows.features}
    names |= {name: name for name in flows.features}
    found = {name: names.get(name) or names.get(name.strip().casefold()) for name in wanted}
    if missing := [name for name, own in found.items() if not own]:
        cause = f"the model needs columns that are missing or excluded: {first_few(missing)}"
        fix = "Give data with the columns that it was trained on, or train with --exclude"
        raise InputError(cause, fix, flows.origin.files[0])
    return [own for own in found.values() if own]


def _feature(flows: Flows, rows: Ints, name: str) -> Feature:
    column = flows.column(name)
    if column.kind is not Kind.TEXT:
        if np.isnan(flows.read(rows, [column.name], raw=True)).all():
            return Feature(column.name, column.role, ("",), True)  # others may fill it with text
        return Feature(column.name, column.role, (), column.is_category)
    codes, counts = np.unique(flows.codes(rows, column.name), return_counts=True)
    # Ties go by spelling, so that no row outside training has a say in the codes.
    seen = pa.table({"text": flows.values(column.name).take(codes), "count": counts})
    commonest = seen.sort_by([("count", "descending"), ("text", "ascending")])[:MOST_CATEGORIES]
    return Feature(column.name, column.role, tuple(commonest["text"].to_pylist()), True)


def _shared_feature(samples: Sequence[tuple[Flows, Ints]], name: str) -> Feature:
    """Text if any table holds text in the column. One that leaves it empty has no say."""
    versions = [_feature(flows, rows, name) for flows, rows in samples]
    filled = [version for version in versions if not version.is_empty] or versions
    if not any(version.is_text for version in filled):
        return filled[0]
    texts: list[str] = []
    for version, (flows, rows) in zip(versions, samples, strict=True):
        texts += version.categories or _spelled(flows.read(rows, [version.name])[0])
    return Feature(filled[0].name, filled[0].role, tuple(dict.fromkeys(texts)), True)


def _spelled(numbers: Floats) -> list[str]:
    commonest = pd.Series(numbers).value_counts().index[:MOST_CATEGORIES]
    return [np.format_float_positional(number, trim="-") for number in commonest]


def _recoder(feature: Feature, flows: Flows, name: str) -> Callable[[Floats], Floats] | None:
    """How the column's cells become the feature's. A small file may have typed it otherwise."""
    if flows.column(name).kind is Kind.TEXT:
        texts = flows.values(name)
        table = _codes(feature, texts) if feature.is_text else _numbers(texts, name, flows)
        return lambda codes: table[codes.astype(np.intp)]
    if not feature.is_text:
        return None
    numbers = _parsed(pa.array(feature.categories))
    code_of = pd.Series(np.arange(len(numbers), dtype=float), numbers).groupby(level=0).first()
    return lambda cells: code_of.reindex(cells, fill_value=len(numbers)).to_numpy()


def _codes(feature: Feature, texts: pa.Array) -> Floats:
    """Letter case counts only where training showed that it does, as in Zeek's history."""
    known = pa.array(feature.categories, texts.type)
    if len(pc.unique(pc.utf8_lower(known))) == len(known):
        texts = pc.utf8_lower(texts)
        known = pc.utf8_lower(known)
    places = pc.index_in(texts, known)
    codes: Floats = places.fill_null(len(feature.categories)).to_numpy().astype(float)
    return codes


def _parsed(texts: pa.Array) -> Floats:
    """Texts as numbers: 0 where unset or false, 1 where true, and NaN where no number."""
    cells = pc.utf8_lower(texts).to_pandas().replace(_AS_NUMBERS)
    numbers: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    return numbers


def _numbers(texts: pa.Array, name: str, flows: Flows) -> Floats:
    numbers = _parsed(texts)
    if np.isnan(numbers).any():
        example = texts[int(np.isnan(numbers).argmax())].as_py()[:40]
        cause = f"column {name} held numbers in training, and here holds text such as {example!r}"
        raise InputError(cause, "Give data of the kind that was trained on", flows.origin.files[0])
    return np.where(np.isfinite(numbers), numbers, 0.0)
