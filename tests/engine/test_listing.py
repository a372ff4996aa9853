import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.core.progress import silent
from hettui.engine.listing.analysis import lines_holding, list_flows
from hettui.engine.listing.settings import GLANCE, ListSettings
from hettui.engine.listing.sorting import first_in_order, sort_order
from hettui.flows.columns import Column, Kind
from hettui.flows.filters.fields import Numbers
from tests.engine.blocks import in_blocks

FRAME = pd.DataFrame(
    {
        "ts": 1_600_000_000 + np.arange(5) / 4,
        "uid": ["b", "C", None, "a", "B"],
        "id.orig_h": ["10.0.0.10", "10.0.0.2", "fe80::1", "9.0.0.1", None],
        "id.orig_p": 40_000,
        "id.resp_h": "8.8.8.8",
        "id.resp_p": [8080, 53, 8080, 22, 53],
        "proto": ["tcp", "udp", "tcp", "tcp", "=udp"],
        "duration": [0.123456789, np.nan, 3, 1e-6, 0],
        "label": ["normal", "Scan", "normal", "normal", "Scan"],
    }
)
# Neighbouring floats differ only in the bits that the sort lends to positions.
CLOSE = st.integers(-9, 9).map(lambda steps: 1.6e9 + steps * math.ulp(1.6e9))


@pytest.fixture
def file(tmp_path):
    FRAME.to_csv(tmp_path / "conn.csv", index=False)
    return tmp_path / "conn.csv"


@given(
    st.lists(st.floats() | CLOSE | CLOSE.map(lambda x: -x) | st.sampled_from([0.0, -0.0, 1.0])),
    st.booleans(),
)
def test_the_order_is_that_of_a_stable_sort(values, descending):
    numbers = np.array(values, float)
    field = Numbers(Column("x", Kind.NUMBER), numbers.__getitem__)
    rows = hettui.load(FRAME).select(np.zeros(len(numbers), int), "as many")
    order = sort_order(in_blocks(rows, 3), field, descending, silent)
    assert order.tolist() == np.argsort(-numbers if descending else numbers, kind="stable").tolist()
    for count in (1, 2, 5) if len(numbers) else ():
        first = first_in_order(in_blocks(rows, 3), field, descending, count, silent)
        assert first.tolist() == order[:count].tolist()


@pytest.mark.parametrize(
    ("sort", "descending", "rows"),
    [
        ("src", False, [4, 2, 1, 3, 5]),
        ("src", True, [3, 1, 2, 4, 5]),
        ("uid", False, [4, 1, 5, 2, 3]),
        ("duration", True, [3, 1, 4, 5, 2]),
        ("class", True, [2, 5, 1, 3, 4]),
    ],
)
@pytest.mark.parametrize("radix_keys", [0, 1 << 16])
def test_addresses_sort_as_numbers_and_missing_cells_last(
    sort, descending, rows, radix_keys, monkeypatch
):
    monkeypatch.setattr("hettui.engine.listing.sorting._RADIX_KEYS", radix_keys)
    listing = list_flows(hettui.load(FRAME), ListSettings(sort=sort, descending=descending))
    assert listing.frame()["row"].tolist() == rows


def test_search_looks_in_the_listed_columns_and_counts_in_sorted_lines():
    listing = list_flows(hettui.load(FRAME), ListSettings(sort="dport"))
    assert lines_holding(listing, "8080").tolist() == [3, 4]
    assert lines_holding(listing, "SCA").tolist() == [1, 2]
    assert lines_holding(listing.with_columns(("class", "label"), ()), "SCA").tolist() == []


def test_a_column_called_row_or_class_is_not_shadowed():
    flows = hettui.load(pd.DataFrame({"row": [7, 7], "class": ["normal", "x"]}), label="class")
    listed = list_flows(flows, ListSettings()).frame()
    assert (listed["row_"].tolist(), listed["row"].tolist()) == ([1, 2], [7, 7])
    assert list(listed.columns) == ["row_", "class_", "row", "class"]


def test_the_command_filters_sorts_and_cuts(cli, file):
    words = ["--where=dport>22", "--sort=dport", "--descending", "--limit=3", "--format=csv"]
    ran = cli("flows", file, *words, "--column=row", "--column=dport", "--column=duration")
    assert ran.out == "row,id.resp_p,duration\n1,8080,0.123456789\n3,8080,3\n2,53,\n"


def test_json_keeps_whole_numbers_whole_and_missing_cells_null(cli, file):
    flows = json.loads(cli("flows", file, "--format=json").out)["flows"]
    assert repr(flows[0]["id.resp_p"]) == "8080"
    assert (flows[1]["duration"], flows[2]["uid"], flows[1]["ts"]) == (None, None, 1_600_000_000.25)


def test_a_table_shows_cells_unrounded_and_times_as_dates(cli, file):
    shown = cli("flows", file).out
    assert all(cell in shown for cell in [" 8080 ", "0.123456789", "2020-09-13 12:26:40.250 "])


def test_only_a_table_is_cut_short_by_default(cli, tmp_path):
    pd.DataFrame({"x": range(99), "y": 1}).to_csv(tmp_path / "a.csv", index=False)
    assert f"the first {GLANCE} flows" in cli("flows", tmp_path / "a.csv").out
    assert len(cli("flows", tmp_path / "a.csv", "--format=csv").out.splitlines()) == 100


def test_the_command_will_not_write_over_its_input(cli, file):
    before = file.read_text()
    assert cli("flows", file, "-o", file).code == 1
    assert file.read_text() == before


@pytest.mark.parametrize("word", ["--sort=dprot", "--column=dprot"])
def test_an_unknown_column_gets_the_nearest_name(cli, file, word):
    ran = cli("flows", file, word)
    assert (ran.code, "Did you mean dport" in ran.err) == (2, True)
