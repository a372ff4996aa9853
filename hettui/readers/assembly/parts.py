"""One piece of a file to one part of the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import EXACT_FLOATS, Bools, Ints
from hettui.core.errors import InputError
from hettui.flows.columns import Column, Kind, Role
from hettui.flows.origin import Repair
from hettui.flows.store import FILE, LINE, RAW_LABEL, WIDE_TYPES
from hettui.readers import limits
from hettui.readers.formats.reader import Cells
from hettui.readers.profiles.profile import key
from hettui.readers.repairs import (
    LINES_PER_FILE,
    NOT_A_FLOW,
    REPEATED_HEADER,
    ROUNDED,
    TWO_WAYS,
    WORD,
    RepairLog,
)
from hettui.readers.schema.plan import TIMES, Plan, by_name
from hettui.readers.values.cells import (
    AMBIGUOUS,
    BLANK,
    LISTS,
    NUMBER,
    TEXT,
    TIME,
    ColumnEvidence,
    Conversion,
    among,
    as_strings,
    convert,
    encode,
    first_places,
    holds_strings,
)
from hettui.readers.values.notation import Notation, Spelling
from hettui.readers.values.numbers import (
    MISSING,
    WITH_UNIT,
    exact_integers,
    matches,
    narrowest,
    written_as_integers,
)
from hettui.readers.values.times import epoch_seconds, is_modern, lacks_pm

_NAME = r"^\s*[\pL_#][^:]*$"  # a time that starts with a word has a colon
_IMPOSSIBLE_TIME = "impossible time, taken as missing"
_IMPOSSIBLE_DURATION = "impossible duration, taken as missing"
_UNIT = "number with a unit, read as text"


@dataclass(frozen=True)
class Part:
    """Rows as the store keeps them, and what they show of the dataset."""

    batch: pa.RecordBatch
    evidence: dict[str, ColumnEvidence]
    labels: dict[str, Repair]
    """Each raw label's count and first place."""


def make_part(cells: Cells, plan: Plan, file: int, log: RepairLog) -> Part:
    """Convert the cells of one piece, which starts in the dataset's `file`, as the plan says."""
    cells = _without_headers(_only_flows(cells, plan, log), plan, log)
    found = plan.cells_of(cells)
    lines = cells.lines
    arrays = {}
    evidence = {}
    for column in plan.columns:
        name = column.name
        raw = found.get(name.casefold())
        raw = pa.nulls(len(lines), pa.string()) if raw is None else raw
        notation = plan.notations[name]
        if column.is_coded:
            arrays[name] = coded = encode(raw)
            if raw.type == LISTS:
                evidence[name] = ColumnEvidence(texts=len(raw), spellings=Spelling.LIST)
            elif name not in plan.declared:
                evidence[name] = _text_evidence(coded, name, notation, lines, log)
        elif column.kind is Kind.TEXT:
            arrays[name] = pc.utf8_trim_whitespace(as_strings(raw).fill_null(""))
        else:
            converted = convert(raw, notation)
            evidence[name] = converted.evidence(raw)
            values = _numbers(converted, column, plan, lines, log)
            arrays[name] = _stored(raw, values, column, lines, log)
    _drop_early_ends(arrays, plan, lines, log)
    arrays[LINE] = pa.array(narrowest(lines % LINES_PER_FILE if log.later_files else lines))
    if log.later_files:
        arrays[FILE] = pa.array(narrowest(file + lines // LINES_PER_FILE))
    labels = {}
    if label := plan.labelling.label:
        arrays[RAW_LABEL] = plan.labelling.raw_labels(arrays, plan.profile)
        labels = _label_places(arrays[RAW_LABEL], label, lines, log)
    return Part(pa.record_batch(list(arrays.values()), list(arrays)), evidence, labels)


def rounded_integers(
    parts: Sequence[pa.RecordBatch], files: Sequence[int], names: Sequence[str]
) -> Iterator[Repair]:
    """Exact integers in one part, which the fractions of another leave only floats for.

    `files` has each part's first file, as a place in `names`.
    """

    @cache
    def has_fractions(name: str) -> bool:
        floats = (part[name].to_numpy() for part in parts if part[name].type == pa.float64())
        return any((np.isinf(some) | (some > np.floor(some))).any() for some in floats)

    for part, file in zip(parts, files, strict=True):
        for name in (field.name for field in part.schema if field.type in WIDE_TYPES):
            if len(part) and has_fractions(name):
                values = part[name].cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
                rows = np.flatnonzero(np.abs(values) >= EXACT_FLOATS)
                place = part[FILE][rows[0]].as_py() if FILE in part.column_names else file
                yield Repair(ROUNDED, name, len(rows), names[place], part[LINE][rows[0]].as_py())


def check_labels(count: int, column: str, file: str) -> None:
    """Refuse more distinct labels than the limit."""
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


def _without_headers(cells: Cells, plan: Plan, log: RepairLog) -> Cells:
    """Drop each row with another word in every numeric column: a header, whatever it names."""
    found = by_name(cells, plan.profile)
    names = (column.name.casefold() for column in plan.columns if column.kind is not Kind.TEXT)
    numeric = [found[name] for name in names if name in found]
    if len(numeric) < 2 or not all(map(holds_strings, numeric)):
        return cells
    rows = np.arange(len(cells.lines))
    for column in numeric:
        texts = as_strings(column).take(rows).fill_null("")
        rows = rows[matches(texts, _NAME)]
        if not len(rows):
            return cells
    words = [as_strings(column).take(rows) for column in numeric]
    named = ~np.logical_or.reduce([among(one, (*MISSING, "inf", "infinity")) for one in words])
    rows = rows[named & np.asarray(pc.not_equal(words[0], words[1]))]
    log.add(REPEATED_HEADER, cells.lines[rows])
    return cells.only(~np.isin(np.arange(len(cells.lines)), rows))


def _text_evidence(
    coded: pa.Array, name: str, notation: Notation, lines: Ints, log: RepairLog
) -> ColumnEvidence:
    codes = coded.indices.to_numpy()
    converted = convert(coded.dictionary, notation)
    counts = np.bincount(codes, minlength=len(coded.dictionary))
    if converted.found is not None:
        with_unit = matches(coded.dictionary, WITH_UNIT)
        for kind, texts in ((WORD, converted.found == TEXT), (_UNIT, with_unit)):
            if texts.any():  # codes go by first appearance, so the lowest is on the first line
                first = np.argmax(codes == int(texts.argmax()))
                log.add_many(kind, counts[texts].sum(), lines[first], name)
    return converted.evidence(coded.dictionary, counts)


def _numbers(
    converted: Conversion, column: Column, plan: Plan, lines: Ints, log: RepairLog
) -> np.ndarray:
    values = converted.values
    found = converted.found
    name = column.name
    if found is not None:
        stray = found == TEXT
        if column.role not in TIMES and not (column.kind is Kind.TIME and name in plan.declared):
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
    if name in plan.time_spans and Spelling.TIME_SPAN not in converted.spellings:
        values = values * plan.unit(name)
    if name in plan.timing.clocks:
        values = values / plan.timing.clocks[name]
    elif column.role in TIMES:
        values = epoch_seconds(values.astype(float, copy=False))
        if plan.profile.twelve_hour_days:
            early = lacks_pm(values, plan.profile.twelve_hour_days)
            log.add("12-hour time, taken as afternoon", lines[early], name)
            values = values + early * 12 * 3600
    if name in plan.timing.dated:
        wrong = np.isfinite(values) & ~is_modern(values)
        values = _without(values, wrong, _IMPOSSIBLE_TIME, name, lines, log)
    elif column.role is Role.DURATION:
        wrong = plan.timing.impossible_durations(values * column.seconds)
        values = _without(values, wrong, _IMPOSSIBLE_DURATION, name, lines, log)
    return values


def _without(
    values: np.ndarray, wrong: Bools, kind: str, name: str, lines: Ints, log: RepairLog
) -> np.ndarray:
    if not wrong.any():
        return values
    log.add(kind, lines[wrong], name)
    return np.where(wrong, np.nan, values)


def _drop_early_ends(arrays: dict[str, pa.Array], plan: Plan, lines: Ints, log: RepairLog) -> None:
    """No flow ends before it starts, by more than rounding to seconds explains."""
    times = {c.role: c.name for c in plan.columns if c.role in TIMES and c.kind is Kind.TIME}
    if len(times) == len(plan.timing.dated) == 2:
        start, end = (arrays[times[role]].to_numpy() for role in TIMES)
        if (early := end + 1.0 < start).any():
            name = times[Role.END_TIME]
            arrays[name] = pa.array(_without(end, early, _IMPOSSIBLE_TIME, name, lines, log))


def _stored(
    cells: pa.Array, values: np.ndarray, column: Column, lines: Ints, log: RepairLog
) -> pa.Array:
    """The numbers in the narrowest type that holds them exactly."""
    narrow = narrowest(values)
    if narrow.dtype.kind == "f" and len(large := np.flatnonzero(np.abs(narrow) >= EXACT_FLOATS)):
        large = large[written_as_integers(cells.take(large))]
        if len(large) and column.kind is Kind.NUMBER:
            if (exact := exact_integers(cells, narrow)) is not None:
                return exact
            log.add(ROUNDED, lines[large], column.name)
    return pa.array(narrow)


def _label_places(labels: pa.Array, column: str, lines: Ints, log: RepairLog) -> dict[str, Repair]:
    check_labels(len(labels.dictionary), column, log.file)
    codes = labels.indices.to_numpy()
    firsts = first_places(codes)
    places = zip(labels.dictionary.to_pylist(), np.bincount(codes), lines[firsts], strict=True)
    return {raw: log.repair("", count, line, column) for raw, count, line in places}
