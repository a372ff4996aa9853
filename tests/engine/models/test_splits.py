import re

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.core.progress import silent
from hettui.engine.duplicates import group_rows
from hettui.engine.models import splits
from hettui.views.results.models import train_view
from tests.engine.models.made_up import QUICK, overlapping, table
from tests.real_data import UNSW


def train(frame, **options):
    return hettui.train(frame, **{"model": "forest"} | QUICK | options)


def by_chance(rows=1200):
    """The labels are pure chance, so only a leak could give a good score."""
    random = np.random.default_rng(0)
    cells = pd.DataFrame(random.lognormal(6, 2, (rows, 5))).add_prefix("f")
    cells["service"] = [f"service {number}" for number in random.integers(200, size=rows)]
    return cells.assign(label=random.choice(["normal", "attack"], rows))


@pytest.mark.parametrize(
    ("copies", "columns", "jitter"), [(5, 1, 1e-6), (5, 5, 1e-3), (30, 5, 2e-3), (5, 5, 2e-2)]
)
def test_jittered_copies_stay_on_one_side_wherever_they_lie(copies, columns, jitter):
    random = np.random.default_rng(1)
    source = random.permutation(np.arange(400 * copies) % 400)
    frame = by_chance(400).iloc[source].reset_index(drop=True)
    frame.iloc[:, :columns] *= 1 + random.uniform(-jitter, jitter, (len(frame), columns))
    result = train(frame)
    held = result.split.held_out
    assert not set(source[held]) & set(np.delete(source, held))
    assert result.metrics["accuracy"] < 0.65


@pytest.mark.parametrize(
    "moved",
    [
        lambda frame, n: frame.assign(f0=frame["f0"] * (1 + n / 5)),
        lambda frame, n: frame.assign(f3=frame["f3"] + 1000 * n),
        lambda frame, n: frame.assign(service=frame["service"] + "x" * n),
    ],
)
def test_copies_with_any_one_cell_changed_stay_on_one_side(moved):
    flows = hettui.load(pd.concat([moved(by_chance(400), n) for n in range(5)]))
    exact = group_rows(flows, flows.behaviour)
    groups = splits.inseparable(flows, exact, flows.behaviour, silent)
    assert groups.of_row.tolist() == [*range(400)] * 5


def test_a_dense_line_of_rows_that_differ_in_one_cell_is_not_held_out_whole():
    frame = by_chance(1000)
    line = frame.iloc[[0] * 50].assign(f0=1.5 ** np.arange(50))
    flows = hettui.load(pd.concat([frame, line]))
    exact = group_rows(flows, flows.behaviour)
    assert splits.inseparable(flows, exact, flows.behaviour, silent).sizes.max() <= 2


@pytest.mark.parametrize(
    ("most", "joined"), [(0, []), (1500, ["rare"]), (9000, ["normal", "rare"])]
)
def test_a_huge_table_keeps_the_margin_for_its_rarest_classes(most, joined, monkeypatch):
    monkeypatch.setattr(splits, "_MOST_WITH_MARGIN", most)
    frame = by_chance(2000).assign(label=["rare", "normal", "normal", "normal"] * 500)
    flows = hettui.load(pd.concat([frame, frame.assign(f0=frame["f0"] * 1.04)]))
    exact = group_rows(flows, flows.behaviour)
    first, moved = splits.inseparable(flows, exact, flows.behaviour, silent).of_row.reshape(2, -1)
    together = pd.Series(first == moved).groupby(frame["label"]).mean()
    assert together.index[together > 0.9].tolist() == joined


def test_four_moved_copies_of_each_unsw_attack_do_not_raise_macro_f1(shared):
    flows = hettui.load(shared / UNSW)
    frame = flows.frame(columns=flows.behaviour)
    frame["label"] = np.array(flows.classes.names)[flows.labels()]
    attacks = frame[frame["label"] != "normal"]
    copies = [attacks.assign(dur=attacks["dur"] + n * 1e-6) for n in range(1, 5)]
    gamed = train(pd.concat([frame, *copies]))
    source = np.concatenate([frame.index, *[attacks.index] * 4])
    held = gamed.split.held_out
    assert not set(source[held]) & set(np.delete(source, held))
    assert gamed.metrics["macro_f1"] < 0.65  # a split of rows gives .99


def test_a_class_that_is_mostly_one_flood_is_named():
    frame = table()
    flood = frame[frame["label"] == "flood"].head(1)
    (caution,) = train(pd.concat([frame, flood.loc[flood.index.repeat(2000)]])).cautions
    assert re.search(r"a few odd rows: flood \(\d+ of 2,\d{3}\)", caution)


def test_class_counts_equal_the_files():
    frame = overlapping()
    counts = frame["label"].value_counts().to_dict()
    result = train(frame)
    classes = result.classes.set_index("class")
    assert (classes["rows"] + classes["training_rows"]).to_dict() == counts
    predicted = hettui.predict(frame, result.model)
    assert predicted.classes.set_index("class")["rows"].to_dict() == counts
    assert predicted.confusion.sum(axis=1).to_dict() == counts


def test_a_split_by_time_tests_on_the_latest_rows_and_shows_its_gap():
    frame = by_chance().assign(timestamp=1.6e9 + np.arange(1200))
    late = frame.index >= 840
    frame["f0"] = np.where(late, 3, 1) * 1e4 ** ((frame["label"] == "attack") ^ late)
    frame["f0"] *= np.where(late, 1e8, 1)
    shuffled = frame.sample(frac=1, random_state=0)
    result = train(shuffled, split="time", order="file")
    assert sorted(shuffled.index[result.split.held_out]) == list(range(840, 1200))
    assert result.metrics["accuracy"] < 0.6 < 0.9 < result.by_split["random"]["accuracy"].value
    assert result.gaps.set_index("measure").loc["accuracy", "difference_high"] < 0
    assert train_view(result).cautions[0].startswith("The splits disagree")


def test_a_split_by_host_keeps_each_source_on_one_side():
    frame = table(400).assign(
        apart=1.2 ** np.arange(10, 410), srcip=[f"10.0.0.{row % 20}" for row in range(400)]
    )
    result = train(frame, split="host")
    held = result.split.held_out
    assert len(set(held % 20)) == 6
    assert len(held) == 6 * 20
    assert not any("disagree" in line for line in train_view(result).cautions)


@pytest.mark.parametrize(("split", "needs"), [("time", "the time"), ("host", "the source")])
def test_a_split_names_the_column_that_it_lacks(split, needs):
    with pytest.raises(hettui.InputError, match=needs):
        train(table(), split=split)
    assert any(needs in line for line in train(table(), split="all").cautions)


def test_repeats_give_the_mean_of_their_seeds_and_keep_the_first_model():
    frame = by_chance(300)
    each = [train(frame, seed=seed) for seed in (4, 5, 6)]
    pooled = train(frame, seed=4, repeats=3)
    for name, (low, high) in pooled.intervals.items():
        assert pooled.metrics[name] == pytest.approx(np.mean([one.metrics[name] for one in each]))
        assert low < pooled.metrics[name] < high
    assert pooled.confusion.equals(each[0].confusion)


def test_the_baseline_gives_every_row_the_commonest_class():
    result = train(table())
    rows = result.classes.set_index("class")["rows"]
    figures = result.baseline.figures
    assert result.baseline.name == "always normal"
    assert figures["accuracy"].value == pytest.approx(rows["normal"] / rows.sum())
    assert figures["detection_rate"].interval == figures["false_alarm_rate"].interval == (0, 0)


def test_predict_counts_its_own_training_rows_even_if_moved_a_little(tmp_path):
    frame = by_chance()
    result = train(frame[:600], save=tmp_path / "model")
    moved = frame.assign(f0=frame["f0"] * (1 + 1e-6))
    predicted = hettui.predict(moved, tmp_path / "model")
    assert predicted.seen_rows == result.split.training_rows == 420
    assert "420 of the 1,200 rows (35.0%) are training rows" in predicted.cautions[-1]
    fresh = hettui.predict(frame[600:], tmp_path / "model")
    assert (fresh.seen_rows, fresh.cautions) == (0, ())
