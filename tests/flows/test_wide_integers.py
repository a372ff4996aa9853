"""Every 64-bit integer stays exact, whatever types the parts of its column have."""

import operator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.core.progress import silent
from hettui.core.runners import LOCAL
from hettui.engine.duplicates import group_rows
from hettui.engine.listing.analysis import lines_holding, list_flows
from hettui.engine.listing.settings import ListSettings
from hettui.flows.filters import matching, quoted
from hettui.flows.store import Store
from hettui.readers.partitions.reading import open_partitions

EDGES = (-(2**63), -(2**53), 0, 2**7, 2**8, 2**16, 2**32, 2**53, 2**60, 2**63, 2**64)
near_edges = st.builds(operator.add, st.sampled_from(EDGES), st.integers(-2, 2))
integers = near_edges.filter(lambda number: -(2**63) <= number < 2**64)
parts = st.lists(st.lists(integers | st.none(), min_size=1, max_size=4), min_size=1, max_size=4)
OPERATORS = {"=": "eq", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def stored(cells):
    present = [cell for cell in cells if cell is not None]
    if all(abs(cell) <= 2**53 for cell in present):
        whole = len(present) == len(cells) and all(isinstance(cell, int) for cell in present)
        narrow = np.result_type(*map(np.min_scalar_type, present)) if whole else float
        return pa.array(np.array(cells, narrow))
    if max(present) < 2**63:
        return pa.array(cells, pa.int64())
    return pa.array(cells, pa.uint64() if min(present) >= 0 else pa.decimal128(20, 0))


def flows_of(parts):
    """Flows whose column `n` has these parts, each in a type of its own, and all its cells."""
    cells = [cell for part in parts for cell in part]
    batches = {f"part-{n}": pa.record_batch({"n": stored(part)}) for n, part in enumerate(parts)}
    plain = hettui.load(pd.DataFrame({"n": range(len(cells))}))
    return replace(plain, store=Store(batches, list(map(len, parts)), [])), cells


def listed(series):
    return [None if pd.isna(cell) else cell for cell in series.astype(object)]


@given(parts)
def test_frames_and_streams_hold_every_integer(parts):
    flows, cells = flows_of(parts)
    assert listed(flows.frame()["n"]) == cells
    assert listed(flows.frame(np.arange(len(cells))[::-1])["n"]) == cells[::-1]
    assert pa.table(flows)["n"].to_pylist() == cells
    listing = list_flows(flows, ListSettings())
    assert listed(listing.frame()["n"]) == listing.batches().read_all()["n"].to_pylist() == cells


@given(parts, st.lists(near_edges.filter(lambda n: n <= 2**64), min_size=2, max_size=12))
def test_filters_agree_with_python(parts, bounds):
    flows, cells = flows_of(parts)

    def check(text, holds):
        expected = [row for row, cell in enumerate(cells) if cell is not None and holds(cell)]
        assert matching(flows, text).tolist() == expected, text

    low, high = sorted(bounds[:2])
    for sign, name in OPERATORS.items():
        check(f"n{sign}{low}", lambda cell, name=name: getattr(operator, name)(cell, low))
    check(f"n={low}..{high}", lambda cell: low <= cell <= high)
    check(f"n={','.join(map(str, bounds))}", bounds.__contains__)
    check('n!=""', lambda cell: True)
    for cell, shown in zip(cells, flows.frame()["n"].astype(object), strict=True):
        others = [row for row, other in enumerate(cells) if other != cell]
        assert matching(flows, f"n!={quoted(shown)}").tolist() == others


@given(parts, st.booleans())
def test_sorting_and_grouping_agree_with_python(parts, descending):
    flows, cells = flows_of(parts)
    present = [row for row, cell in enumerate(cells) if cell is not None]
    order = sorted(present, key=cells.__getitem__, reverse=descending)
    order += [row for row, cell in enumerate(cells) if cell is None]
    assert list_flows(flows, ListSettings(sort="n", descending=descending)).order.tolist() == order
    distinct = list(dict.fromkeys(cell or 0 for cell in cells))
    assert group_rows(flows, ["n"]).of_row.tolist() == [distinct.index(c or 0) for c in cells]


def test_a_fraction_in_another_part_rounds_no_integer():
    flows, cells = flows_of([[2**60 + 1, 2**60], [1.5, None]])
    assert listed(flows.frame()["n"]) == cells
    assert matching(flows, f"n=1.5,{2**60 + 1}").tolist() == [0, 2]
    assert list_flows(flows, ListSettings(sort="n")).order.tolist() == [2, 1, 0, 3]
    assert len(group_rows(flows, ["n"])) == 4


def test_search_and_the_audit_tell_neighbours_apart():
    ids = [2**60 + step for step in range(6)]
    frame = pd.DataFrame({"size": [1.5] * 5 + [2], "label": ["normal"] * 3 + ["dos"] * 3})
    flows = hettui.load(frame).with_columns(n=ids)
    assert lines_holding(list_flows(flows, ListSettings()), str(ids[4])).tolist() == [4]
    audit = hettui.info(flows)
    assert (audit.constant_columns, audit.duplicate_rows) == ([], 0)
    assert audit.leaks.iloc[0].tolist()[:4] == ["n", ">", ids[2], pytest.approx(1)]


def test_identifiers_in_text_are_compared_and_sorted_as_integers():
    ids = [2**64 - 1, 9, 2**64 - 2, -3, 10]
    flows = hettui.load(pd.DataFrame({"size": range(5)})).with_columns(key=list(map(str, ids)))
    assert matching(flows, f"key>{2**64 - 2}").tolist() == [0]
    assert matching(flows, f"key=10..{2**64 - 2}").tolist() == [2, 4]
    order = list_flows(flows, ListSettings(sort="key")).order
    assert all(ids[first] < ids[second] for first, second in pairwise(order))


@pytest.mark.parametrize(
    "cells",
    [
        [1, None, 2**63 - 1, -(2**63), 2**53 + 1],
        [7, 8, 2**64 - 1, None, 0],
        [-1, 2**64 - 1, None, 3, 2**64 - 2],
    ],
)
def test_conversion_keeps_every_integer(cells, tmp_path):
    flows, _ = flows_of([cells[:2], cells[2:]])
    hettui.convert(flows, tmp_path / "parts", partition_rows=2)
    again = open_partitions([tmp_path / "parts"], LOCAL, silent)
    assert listed(again.frame()["n"]) == cells
    assert matching(again, f"n={cells[-1]}").tolist() == [4]


@pytest.mark.parametrize("first", [2**53, -(2**63), 2**63 - 2, 2**64 - 4])
def test_files_with_and_without_wide_integers_from_end_to_end(cli, tmp_path, first):
    cells = [5, None, first + 3, None, first + 1, first + 2, first + 1]
    lines = [f"{'' if cell is None else cell},1,dos\n" for cell in cells]
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("".join(["n,size,label\n", *lines[:2]]))
    (tmp_path / "in/b.csv").write_text("".join(["n,size,label\n", *lines[2:]]))
    hettui.convert(tmp_path / "in", tmp_path / "parts", partition_rows=3)
    for folder in (tmp_path / "in", tmp_path / "parts"):
        assert listed(hettui.load(folder).frame()["n"]) == cells
        assert hettui.info(folder).duplicate_rows == 2
        words = ["flows", folder, f"--where=n={first + 2}..{first + 3}", "--sort=n", "--column=n"]
        assert cli(*words, "--format=csv").out.split() == ["n", str(first + 2), str(first + 3)]
        assert str(first + 3) in cli(*words).out
