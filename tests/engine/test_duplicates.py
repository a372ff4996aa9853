import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.core.errors import Cancelled
from hettui.engine import duplicates
from hettui.engine.duplicates import group_rows
from tests.engine.blocks import in_blocks

NUMBERS = st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-52, -1.0, 1e300, 5e-324, np.nan, np.inf])
ROWS = st.lists(st.tuples(NUMBERS, NUMBERS, st.sampled_from("xy")), min_size=1, max_size=60)


def naive(flows):
    seen = {}
    rows = flows.read(slice(None), flows.features).T.tolist()
    return [seen.setdefault(tuple(row), len(seen)) for row in rows]


def random_flows(rows, columns=6):
    cells = np.random.default_rng(0).integers(3, size=(rows, columns))
    return hettui.load(pd.DataFrame(cells).add_prefix("f"))


@given(ROWS, st.integers(1, 70))
def test_groups_equal_a_dictionary_of_rows_at_any_block_size(rows, block_rows):
    flows = hettui.load(pd.DataFrame(rows, columns=["a", "b", "c"]))
    groups = group_rows(in_blocks(flows, block_rows), flows.features)
    expected = naive(flows)
    assert groups.of_row.tolist() == expected
    assert groups.first_rows.tolist() == [expected.index(n) for n in range(max(expected) + 1)]
    assert groups.sizes.tolist() == np.bincount(expected).tolist()


@pytest.mark.parametrize("kept_bits", [0, 3 << 62])
def test_rows_whose_hashes_collide_stay_apart(monkeypatch, kept_bits):
    real = duplicates._hashes
    monkeypatch.setattr(duplicates, "_hashes", lambda *job: real(*job) & np.uint64(kept_bits))
    flows = random_flows(200, 3)
    groups = group_rows(in_blocks(flows, 64), flows.features)
    assert groups.of_row.tolist() == naive(flows)


def test_groups_span_the_pieces_of_a_long_table():
    flows = random_flows(70_000)
    assert group_rows(flows, flows.features).of_row.tolist() == naive(flows)


def test_a_selection_is_grouped_in_its_own_order_and_may_be_empty():
    flows = random_flows(50, 2)
    backwards = flows.select(np.arange(49, 9, -1), "backwards")
    assert group_rows(backwards, flows.features).of_row.tolist() == naive(backwards)
    assert len(group_rows(flows.select(np.arange(0), "none"), flows.features)) == 0


def test_progress_can_cancel():
    def cancel(stage, done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        group_rows(random_flows(10), ["f0"], cancel)
