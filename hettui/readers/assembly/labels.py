"""The label columns judged again, since the first rows of a dataset are often of one class."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Ints
from hettui.flows.columns import Kind, Role
from hettui.flows.store import RAW_LABEL
from hettui.readers.cache.writers import CacheWriter
from hettui.readers.options import ReadOptions
from hettui.readers.schema.labelling import Labelling, find_labelling
from hettui.readers.schema.plan import Plan
from hettui.readers.schema.roles import stated_roles
from hettui.readers.schema.summary import Summary
from hettui.readers.values.cells import encode, first_places

_ROWS = 400
_PARTS = 16
_ROWS_OF_CLASS = 4


def wider_labelling(
    plan: Plan, summary: Summary, writer: CacheWriter, options: ReadOptions
) -> Labelling:
    """The labelling that rows from all over the parts show, with some rows of every class."""
    parts = [part for part in writer.numbered("part", len(summary.sizes)) if len(part)]
    if not parts or plan.labelling.is_sure:
        return plan.labelling
    kinds = {
        column.name: pa.string() if column.kind is Kind.TEXT else pa.float64()
        for column in plan.columns
        if column.role in (Role.LABEL, None)
        and (column.kind is Kind.TEXT or _may_number_classes(parts[0][column.name]))
    }
    if not kinds:
        return plan.labelling
    roles = stated_roles(plan.roles, plan.profile)
    for name, role in plan.roles.items():
        if role not in (Role.LABEL, None):
            roles.give(name, role, plan.reasons[name])

    def judged(chosen: Sequence[tuple[pa.RecordBatch, Ints]]) -> Labelling:
        taken = [part.select(list(kinds)).take(rows) for part, rows in chosen if len(rows)]
        sample = {
            name: pa.concat_arrays([some[name].cast(type_, safe=False) for some in taken])
            for name, type_ in kinds.items()
        }
        return find_labelling(roles, sample, plan.profile, options)

    chosen = _rows(parts)
    labelling = judged(chosen)
    if labelling.copies and RAW_LABEL in parts[0].schema.names:
        return judged([*chosen, *((part, _pairings(part, labelling.copies)) for part in parts)])
    return labelling


def _pairings(part: pa.RecordBatch, names: Iterable[str]) -> Ints:
    """A row for each value that these columns take in each class, so that no exception is lost."""
    labels = part[RAW_LABEL].indices.to_numpy().astype(np.int64)
    pairs = (labels << 32 | encode(part[name]).indices.to_numpy() for name in names)
    firsts = [first_places(pa.array(one).dictionary_encode().indices.to_numpy()) for one in pairs]
    return np.concatenate(firsts)


def _may_number_classes(cells: pa.Array) -> bool:
    return bool(pa.types.is_integer(cells.type) and cells.type.bit_width == 8)


def _rows(parts: Sequence[pa.RecordBatch]) -> list[tuple[pa.RecordBatch, Ints]]:
    step = -(-len(parts) // _PARTS)
    each = _ROWS // len(parts[::step])
    seen: set[str] = set()
    chosen: list[tuple[pa.RecordBatch, Ints]] = []
    for number, part in enumerate(parts):
        rows = [np.linspace(0, len(part) - 1, 0 if number % step else each).astype(np.int64)]
        if RAW_LABEL in part.schema.names:
            labels = part[RAW_LABEL].dictionary.to_pylist()
            if new := [code for code, label in enumerate(labels) if label not in seen]:
                seen.update(labels)
                firsts = first_places(part[RAW_LABEL].indices.to_numpy())[new]
                rows += [np.minimum(firsts + n, len(part) - 1) for n in range(_ROWS_OF_CLASS)]
        chosen.append((part, np.unique(np.concatenate(rows))))
    return chosen
