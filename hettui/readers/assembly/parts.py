"""One piece of a file to one part of the store."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Ints
from hettui.core.errors import InputError
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.origin import Repair
from hettui.flows.store import LINE, RAW_LABEL
from hettui.readers import limits
from hettui.readers.formats.reader import Cells
from hettui.readers.profiles.profile import key
from hettui.readers.repairs import NOT_A_FLOW, TWO_WAYS, WORD, RepairLog
from hettui.readers.schema.plan import TIMES, Plan, by_name
from hettui.readers.values.cells import (
    AMBIGUOUS,
    BLANK,
    NUMBER,
    TEXT,
    TIME,
    Measured,
    Style,
    Votes,
    among,
    as_strings,
    encode,
    first_places,
    measure,
)
from hettui.readers.values.numbers import WITH_UNIT, matches, narrowest
from hettui.readers.values.times import epoch_seconds, lacks_pm

_UNIT = "number with a unit, read as text"


@dataclass(frozen=True)
class Part:
    batch: pa.RecordBatch
    votes: dict[str, Votes]
    labels: dict[str, Repair]
    """Each raw label's count and first place."""


def make_part(cells: Cells, plan: Plan, style: Style, log: RepairLog) -> Part:
    cells = _only_flows(cells, plan, log)
    found = by_name(cells, plan.profile)
    lines = cells.lines
    arrays = {}
    votes = {}
    for column in plan.columns:
        name = column.name
        raw = found.get(name.casefold())
        raw = pa.nulls(len(lines), pa.string()) if raw is None else raw
        if column.is_coded:
            arrays[name] = coded = encode(raw)
            if name not in plan.declared:
                votes[name] = _text_votes(coded, name, style, lines, log)
        elif column.kind is Kind.TEXT:
            arrays[name] = pc.utf8_trim_whitespace(as_strings(raw).fill_null(""))
        else:
            measured = measure(raw, style)
            votes[name] = measured.votes()
            arrays[name] = pa.array(narrowest(_numbers(measured, column, plan, lines, log)))
    arrays[LINE] = pa.array(narrowest(lines))
    labels = {}
    if label := plan.labelling.label:
        arrays[RAW_LABEL] = plan.labelling.raw_labels(arrays, plan.profile)
        labels = _label_places(arrays[RAW_LABEL], label, lines, log.file)
    return Part(pa.record_batch(list(arrays.values()), list(arrays)), votes, labels)


def check_labels(count: int, column: str, file: str) -> None:
    if count > limits.LABELS:
        cause = f"{column!r} has over {limits.LABELS:,} distinct values, too many to be classes"
        raise InputError(cause, "Name the column of classes with --label", file)


def _only_flows(cells: Cells, plan: Plan, log: RepairLog) -> Cells:
    for skipped, words in plan.profile.skip.items():
        for name in (name for name in cells.columns if key(name) == key(skipped)):
            other = among(cells.columns[name], tuple(word.lower() for word in words))
            log.add(NOT_A_FLOW, cells.lines[other])
            cells = cells.only(~other)
    return cells


def _text_votes(coded: pa.Array, name: str, style: Style, lines: Ints, log: RepairLog) -> Votes:
    codes = coded.indices.to_numpy()
    measured = measure(coded.dictionary, style)
    counts = np.bincount(codes, minlength=len(coded.dictionary))
    if measured.found is not None:
        with_unit = matches(coded.dictionary, WITH_UNIT)
        for kind, texts in ((WORD, measured.found == TEXT), (_UNIT, with_unit)):
            if texts.any():  # codes go by first appearance, so the lowest is on the first line
                first = np.argmax(codes == int(texts.argmax()))
                log.add_many(kind, counts[texts].sum(), lines[first], name)
    return measured.votes(counts)


def _numbers(
    measured: Measured, column: Column, plan: Plan, lines: Ints, log: RepairLog
) -> np.ndarray:
    values = measured.values
    found = measured.found
    name = column.name
    if found is not None:
        stray = found == TEXT
        if column.role not in TIMES:
            stray |= found == (NUMBER if column.kind is Kind.TIME else TIME)
            values = np.where(stray, np.nan, values) if stray.any() else values
        log.add(f"not a {column.kind}, taken as missing", lines[stray], name)
        log.add(TWO_WAYS, lines[found == AMBIGUOUS], name)
        if not plan.profile.sparse or column.role is Role.TIME:
            log.add(f"missing {column.kind}, counted as 0", lines[found == BLANK], name)
    if values.dtype.kind == "f":
        log.add("infinite number, counted as 0", lines[np.isinf(values)], name)
        if column.role in (Role.SOURCE_PORT, Role.DESTINATION_PORT):
            log.add(
                "port with a fraction, kept (see --decimal)", lines[values > np.floor(values)], name
            )
    if column.role in TIMES:
        values = epoch_seconds(values.astype(float, copy=False))
        if plan.profile.twelve_hour_days:
            early = lacks_pm(values, plan.profile.twelve_hour_days)
            log.add("12-hour time, taken as afternoon", lines[early], name)
            values = values + early * 12 * 3600
    return values


def _label_places(labels: pa.Array, column: str, lines: Ints, file: str) -> dict[str, Repair]:
    check_labels(len(labels.dictionary), column, file)
    codes = labels.indices.to_numpy()
    firsts = first_places(codes)
    places = zip(labels.dictionary.to_pylist(), np.bincount(codes), lines[firsts], strict=True)
    return {raw: Repair("", column, int(count), file, int(line)) for raw, count, line in places}
