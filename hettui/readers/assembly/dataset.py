"""Readers to `Flows`: parse every piece on the pool, agree on the columns, and join the parts."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, count
from typing import Any

import pyarrow as pa

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.flows.columns import Kind, Role
from hettui.flows.labels import Classes
from hettui.flows.origin import Origin
from hettui.flows.store import RAW_LABEL, Store
from hettui.flows.table import Flows
from hettui.readers import limits
from hettui.readers.assembly.coding import code_batches
from hettui.readers.assembly.days import count_days
from hettui.readers.assembly.labels import wider_labelling
from hettui.readers.assembly.parts import check_labels, make_part, rounded_integers
from hettui.readers.assembly.pieces import SmallFiles, pieces_of
from hettui.readers.assembly.snapshots import drop_superseded
from hettui.readers.assembly.sorting import time_order
from hettui.readers.cache.writers import CacheWriter
from hettui.readers.formats.reader import NO_CELLS, Cells, Reader
from hettui.readers.options import ReadOptions
from hettui.readers.repairs import WORD, RepairLog, merged
from hettui.readers.schema.classes import check_normal, name_classes
from hettui.readers.schema.labelling import says_nothing
from hettui.readers.schema.plan import (
    SAMPLE_ROWS,
    Plan,
    by_name,
    keys_in_force,
    make_plan,
    proper_names,
)
from hettui.readers.schema.selection import shared_names
from hettui.readers.schema.summary import (
    Summary,
    check_not_empty,
    check_rows,
    final_repairs,
    note_day_numbers,
)
from hettui.readers.values.cells import CODED, number_type

_BAD_ROWS_TO_STOP = 10_000


def build(
    readers: Sequence[Reader], options: ReadOptions, writer: CacheWriter, progress: Progress
) -> Flows:
    """Read the files of one dataset, put its parts in `writer`, and give it as `Flows`."""
    samples = ((reader, reader.with_folder_values(reader.sample())) for reader in readers)
    first, sample = next(((r, s) for r, s in samples if len(s.lines)), (readers[0], NO_CELLS))
    names = shared_names(readers, options)
    delimiters = {reader.delimiter for reader in readers}
    delimiter = ";" if ";" in delimiters else max(delimiters)  # the one that leaves most doubt
    plan = make_plan(first, names, sample, options, delimiter)
    originals = {reader.original for reader in readers}
    known = {n.casefold() for one in originals for n in proper_names(one.names, plan.profile)}
    # One pass, unless later rows bring new columns or show the first rows to be misleading.
    labelling = None
    judged_rows = min(len(sample.lines), SAMPLE_ROWS)
    for passes_left in (4, 3, 2, 1, 0):
        hint_types(readers, plan, sample)
        summary = _read_all(readers, plan, writer, progress)
        late = [name for folded, name in summary.names.items() if folded not in known]
        if not passes_left:
            break
        is_sound = not late and plan.settled(summary.evidence, options) == plan
        if is_sound and not labelling and sum(summary.sizes) > judged_rows:
            labelling = wider_labelling(plan, summary, writer, options)
        is_misjudged = labelling is not None and not labelling.is_like(plan.labelling)
        if is_sound and not is_misjudged:
            break
        if late or is_misjudged:
            names = [*names, *late]
            known = known | set(summary.names)
            plan = make_plan(first, names, sample, options, delimiter, labelling)
        plan = plan.settled(summary.evidence, options)
        writer.clear()
    check_rows(summary, 0)
    check_not_empty(summary, readers[0].name)
    drop_superseded(readers, plan, summary, writer)
    count_days(plan, summary, writer)
    note_day_numbers(sample, plan, first)
    check_normal(summary.labels, plan.profile, options.normal)
    summary.repairs[:0] = [repair for reader in readers for repair in reader.log.repairs]
    summary.repairs = final_repairs(summary, plan, options, first.name)
    progress("Indexing", 0, 0)
    return join(readers, plan, summary, writer, options)


def read_piece(
    reader: Reader, file: int, piece: Any, plan: Plan, writer: CacheWriter, part: int
) -> Summary:
    """Parse a piece that starts in the dataset's `file`, and put it in `writer` as `part`."""
    log = RepairLog(reader.name)
    cells = piece.parse(log) if isinstance(piece, SmallFiles) else reader.parse(piece, log)
    _revise_hints(reader, cells, plan)
    made = make_part(reader.with_folder_values(cells), plan, file, log)
    writer.put(f"part-{part}", made.batch)
    names = proper_names(list(cells.columns), plan.profile) if reader.open_ended else []
    folded = {name.casefold(): name for name in names}
    line = log.place(cells.lines[0])[1] if len(cells.lines) else 0
    return Summary([len(made.batch)], [file], folded, made.evidence, made.labels, log.repairs, line)


def join(
    readers: Sequence[Reader],
    plan: Plan,
    summary: Summary,
    writer: CacheWriter,
    options: ReadOptions,
    had_labels: bool = False,
) -> Flows:
    """Sort the parts in the writer, code their text and name their classes.

    Labels that all say nothing are none, unless earlier rows of the same log `had_labels`.
    """
    label = plan.labelling.label
    reasons = dict(plan.reasons)
    if label and not (had_labels or options.normal) and says_nothing(list(summary.labels)):
        reasons[label] += "; it holds only blanks or placeholders"
        label = None
    parts = writer.numbered("part", len(summary.sizes))
    time = next((column.name for column in plan.columns if column.role is Role.TIME), None)
    if options.order == "time" and not time:
        fix = "Leave out --order, or give a column the role in a --profile"
        raise InputError("has no column of times to sort by", fix, readers[0].name)
    by_time = bool(time) and (options.order or plan.profile.order) == "time"
    coded = [column.name for column in plan.columns if column.is_coded]
    if label:
        coded.append(RAW_LABEL)
    caseless = {c.name for c in plan.columns if c.role in (Role.PROTOCOL, Role.SERVICE)}
    order = time_order(parts, time) if time and by_time else None
    for name, batch in code_batches(parts, coded, order, caseless):
        writer.put(name, batch)
    store = Store(writer.batches(), summary.sizes, coded)
    class_of, merges = name_classes(summary.labels if label else {}, plan.profile, options.normal)
    raw_labels = store.values(RAW_LABEL).to_pylist() if label else []
    classes = Classes.from_names([class_of[raw] for raw in raw_labels])
    told = [repair for repair in summary.repairs if repair.kind != WORD]
    files = tuple(reader.name for reader in readers)
    repairs = merged([*told, *rounded_integers(parts, summary.files, files), *merges])
    origin = Origin(readers[0].format, files, {}, label, repairs, by_time)
    origin = replace(origin, reasons=reasons, profile_keys=keys_in_force(readers[0], plan, options))
    return Flows(store, plan.columns, classes, origin, tuple(summary.files))


def hint_types(readers: Sequence[Reader], plan: Plan, sample: Cells) -> None:
    """Tell the readers which type Arrow is likely to be able to convert each column to."""
    cells = by_name(sample, plan.profile)
    types = {column.name.casefold(): CODED for column in plan.columns if column.is_coded}
    for column in plan.columns:
        name = column.name.casefold()
        if column.kind is not Kind.TEXT and name in cells:
            types[name] = number_type(cells[name], plan.notations[column.name])
    for reader in {reader.original for reader in readers}:
        hints = zip(reader.names, proper_names(reader.names, plan.profile), strict=True)
        reader.type_hints.clear()
        reader.type_hints |= {
            name: type_ for name, proper in hints if (type_ := types.get(proper.casefold()))
        }


def _revise_hints(reader: Reader, cells: Cells, plan: Plan) -> None:
    """Where Arrow could not convert a piece as hinted, later pieces would fail too."""
    hinted = [name for name, hint in list(reader.type_hints.items()) if hint != CODED]
    failed = [n for n in hinted if n in cells.columns and cells.columns[n].type == pa.string()]
    notations = {name.casefold(): notation for name, notation in plan.notations.items()}
    for name, proper in zip(failed, proper_names(failed, plan.profile), strict=True):
        type_ = number_type(cells.columns[name], notations[proper.casefold()])
        if type_ is None:
            reader.type_hints.pop(name, None)
        elif type_ == pa.float64():
            reader.type_hints[name] = type_


def _read_all(
    readers: Sequence[Reader], plan: Plan, writer: CacheWriter, progress: Progress
) -> Summary:
    sizes = [reader.size() for reader in readers]
    total = sum(sizes) if all(sizes) else 0
    before = [0, *accumulate(sizes)]
    summary = Summary()
    parts = count()

    def jobs() -> Generator[tuple[Any, ...]]:
        with closing(pieces_of(readers)) as pieces:
            for file, piece in pieces:
                done = max(len(summary.sizes), before[summary.files[-1]] if summary.files else 0)
                progress("Reading", min(done, total or done), total)
                if piece is not None:
                    yield readers[file], file, piece, plan, writer, next(parts)

    with closing(jobs()) as waiting:
        for piece in LOCAL.stream(read_piece, waiting):
            summary.add(piece)
            file = readers[piece.files[0]].name
            check_labels(len(summary.labels), plan.labelling.label or "", file)
            limits.check_columns(len(summary.names), file)
            check_rows(summary, _BAD_ROWS_TO_STOP)
    return summary
