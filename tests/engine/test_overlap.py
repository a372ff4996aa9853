import json
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.engine.overlap.analysis import find_overlap
from hettui.engine.overlap.settings import OverlapSettings
from tests.engine.blocks import in_blocks
from tests.real_data import UNSW_PARTITION

LABELS = st.sampled_from(["normal", "dos", "scan", "worm"])
ROWS = st.lists(st.tuples(st.integers(0, 7), st.sampled_from("xy"), LABELS), min_size=1)
SMALL = [
    (1, "x", "scan"),
    (2, "x", "normal"),
    (1, "x", "dos"),
    (1, "y", "dos"),
    (1, "x", "dos"),
]


def table(rows):
    return pd.DataFrame(rows, columns=["size", "kind", "label"])


def naive_groups(rows, tolerance):
    low, high = min(row[0] for row in rows), max(row[0] for row in rows)
    groups = defaultdict(Counter)
    for size, kind, label in rows:
        key = round((size - low) / (high - low or 1) / tolerance) if tolerance else size
        groups[key, kind][label] += 1
    return list(groups.values())


@given(ROWS, st.sampled_from([0, 0.3, 1]), st.integers(1, 9))
def test_every_figure_equals_a_naive_count(rows, tolerance, block_rows):
    flows = hettui.load(table(rows), label="label")
    settings = OverlapSettings(tolerance=tolerance, top=99)
    result = find_overlap(in_blocks(flows, block_rows), settings)
    groups = naive_groups(rows, tolerance)
    mixed = [group for group in groups if len(group) > 1]
    assert (result.distinct_rows, result.multi_label_rows) == (len(groups), len(mixed))
    assert result.cardinality == sum(map(len, groups)) / len(groups)
    assert result.largest_group == max(group.total() for group in groups)
    assert result.accuracy_ceiling == sum(max(group.values()) for group in groups) / len(rows)
    sets = dict(zip(result.sets["labels"].map(frozenset), result.sets["records"], strict=True))
    assert sets == Counter(map(frozenset, groups))
    assert result.label_sets == len(sets)
    assert list(result.mixed["labels"]) == sorted(mixed, key=lambda group: -group.total())
    for (one, other), count in result.cooccurrence.stack().items():
        assert count == sum(one in group and other in group for group in groups)
    for line in result.classes.itertuples():
        assert line.shared_rows == sum(group[line.label] for group in mixed)
    if tolerance:
        assert result.exact.distinct_rows == len(naive_groups(rows, 0))


def test_the_rows_behind_a_record_keep_their_own_labels():
    result = hettui.overlap(table(SMALL))
    records = result.records
    behind = records.rows_behind(result.mixed.index[0])
    assert behind["label"].to_dict() == {1: "scan", 3: "dos", 5: "dos"}
    rows = records.rows_together(records.carrying(["dos"]))
    assert rows.tolist() == [0, 2, 4, 3]
    assert records.outvoted(rows).tolist() == [True, False, False, False]
    assert records.carrying(["dos"], exactly=True).tolist() == [2]


def test_it_needs_no_normal_class_and_takes_more_classes_than_a_word_has_bits():
    names = [f"family{number}" for number in range(200)]
    result = hettui.overlap(table([(n // 100, "x", name) for n, name in enumerate(names)]))
    assert (result.label_sets, result.cardinality, result.accuracy_ceiling) == (2, 100, 0.01)
    assert sorted(result.cooccurrence) == sorted(names)


def test_a_tolerance_survives_the_widest_range():
    rows = [(size, "x", "dos") for size in (-1.7e308, 0, 1, 1.7e308)]
    assert hettui.overlap(table(rows), tolerance=0.01).distinct_rows == 3


def test_excluding_a_column_merges_the_rows_that_differed_in_it():
    assert hettui.overlap(table(SMALL), exclude="kind").largest_group == 4


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table(SMALL).drop(columns="label"), {}, "needs labels"),
        (table(SMALL), {"exclude": ["size", "kind"]}, "no features"),
        (table([(0, "x", f"c{n}") for n in np.arange(2001)]), {"label": "label"}, "classes"),
    ],
)
def test_what_cannot_be_compared_is_refused(frame, options, message):
    with pytest.raises(hettui.InputError, match=message):
        hettui.overlap(frame, **options)


def test_the_command_exports_the_multi_label_dataset(cli, tmp_path):
    source, export = tmp_path / "in.csv", tmp_path / "out.csv"
    table(SMALL).to_csv(source, index=False)
    finished = cli("overlap", source, "--export", export)
    assert "80.00% accuracy" in finished.out
    assert "dos 2, scan 1" in finished.out
    assert export.read_text() == "size,kind,labels\n1,x,dos+scan\n2,x,normal\n1,y,dos\n"
    assert cli("overlap", source, "--export", source).code == 1
    assert cli("overlap", source, "--tolerance", "-1").code == 2


def test_the_unsw_partition_gives_the_expected_figures(cli, shared):
    expected = json.loads((shared / "expected/overlap_unsw82k.json").read_text())
    found = json.loads(cli("overlap", shared / UNSW_PARTITION, "--format", "json").out)
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("count", [127, 128, 255, 256, 32_767, 32_768])
def test_counts_at_the_edges_of_narrow_integers(count):
    classes = min(count, 256)
    labels = ["a"] * count + ["b"] * count + [f"c{n}" for n in range(classes)]
    frame = pd.DataFrame({"size": [1] * 2 * count + [2] * classes, "label": labels})
    result = hettui.overlap(frame)
    assert result.largest_group == 2 * count
    assert result.accuracy_ceiling == (count + 1) / len(frame)
    assert result.mixed["rows"].tolist() == [2 * count, classes]
    assert result.mixed["labels"][0] == {"a": count, "b": count}
    assert result.classes["shared_rows"].sum() == len(frame)
    assert result.cooccurrence.to_numpy().sum() == 4 + classes**2


def test_64_bit_integers_are_compared_and_exported_exactly():
    frame = pd.DataFrame({"size": [2**60, 2**60 + 1, 2**60 + 1], "label": ["a", "b", "a"]})
    dataset = hettui.overlap(frame).records.dataset()
    assert dataset.to_dict("list") == {"size": [2**60, 2**60 + 1], "labels": ["a", "a+b"]}
