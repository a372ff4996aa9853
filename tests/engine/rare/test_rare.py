import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import hettui
from hettui.engine.rare.analysis import find_rare
from hettui.engine.rare.patterns import CodedColumn, find_patterns
from hettui.engine.rare.scorer import Scorer
from hettui.engine.rare.settings import RareSettings
from tests.engine.blocks import in_blocks
from tests.engine.rare.naive import Miner
from tests.real_data import KDD

COLUMNS = ["a", "b", "c", "d"]
SEEDS, LONGEST = st.integers(0, 10_000), st.integers(1, 4)
THRESHOLDS = st.lists(st.sampled_from([0, 0.1, 0.25, 0.5]), min_size=4, max_size=4)


def random_records(seed, count, values=(0, 1, 2)):
    random = np.random.default_rng(seed)
    categories = random.choice(values, (count, 4), p=[0.6, 0.3, 0.1]).tolist()
    numbers = random.choice([-2, 0, 0, 1, 7.5], (count, 2)).tolist()
    return list(zip(map(tuple, categories), map(tuple, numbers), strict=True))


def table(records):
    return pd.DataFrame([(*a, *b) for a, b in records], columns=[*COLUMNS, "x", "y"])


def matrices(records):
    return [np.array(part) for part in zip(*records, strict=True)]


def named(itemset):
    return {COLUMNS[column]: value for column, value in itemset}


def worked_example():
    records = ["MPR", "NOR", "OPR", "MNOR", "MOPR", "MOPR"]
    items = {item: ["has" if item in record else "lacks" for record in records] for item in "MNOPR"}
    return pd.DataFrame(items | {"size": [1, 10, 3, 30, 5, 6]})


def supports_of_present_items(result):
    pairs = zip(result.itemsets["items"], result.itemsets["support"], strict=True)
    return {"".join(items): count for items, count in pairs if "lacks" not in items.values()}


def test_the_worked_example_gives_the_papers_supports():
    # The paper misprints PR as 3 and MOR as 2.
    stated = (
        "M4 N2 O5 P4 R6 MN1 MO3 MP3 MR4 NO2 NP0 NR2 OP3 OR5 PR4"
        " MNO1 MNP0 MNR1 MOP2 MOR3 MPR3 NOP0 NOR2 OPR3 MNOP0 MNOR1 NOPR0"
    )
    found = supports_of_present_items(hettui.rare(worked_example(), support=0))
    assert [f"{one[:-1]}{found.get(one[:-1], 0)}" for one in stated.split()] == stated.split()


def test_the_worked_example_scores_n_a_third_and_prunes_its_supersets():
    result = hettui.rare(worked_example(), support=1 / 3)
    assert [items for items in supports_of_present_items(result) if "N" in items] == ["N"]
    mnor = result.records.set_index("row").loc[4]
    assert mnor["itemset"] == {"N": "has"}
    assert round(mnor["score1"], 2) == 0.33
    assert mnor["score2"] == pytest.approx(1 - (30 - 20) / (30 + 20))
    numbers = result.numbers[result.numbers["rank"] == mnor["rank"]]
    assert numbers[["column", "value", "median"]].to_numpy().tolist() == [["size", 30, 20]]
    assert result.rows_holding(mnor["itemset"]).tolist() == [1, 3]


@settings(max_examples=25)
@given(SEEDS, st.integers(1, 40), THRESHOLDS, LONGEST)
def test_itemsets_and_scores_equal_brute_force(seed, count, thresholds, longest):
    rows = random_records(seed, count, ("p", "q", "r"))
    rows += rows[:1] * 5
    miner = Miner(list(dict.fromkeys(rows)), thresholds, longest)
    own = [f"{column}={at}" for column, at in zip(COLUMNS[1:], thresholds[1:], strict=True)]
    chosen = RareSettings(support=thresholds[0], column_support=own, max_length=longest, beside=())
    result = find_rare(in_blocks(hettui.load(table(rows)), 7), chosen)

    candidates = {one for record in rows for one in miner.candidates(record)}
    expected = [(str(named(c)), miner.support(c), miner.is_infrequent(c)) for c in candidates]
    found = [(str(i.items), i.support, i.infrequent) for i in result.itemsets.itertuples()]
    assert sorted(found) == sorted(expected)
    scores = np.array([(*miner.scores(record), *miner.odmad(record)) for record in rows])
    assert result.scores().iloc[:, 1:].to_numpy() == pytest.approx(scores)
    assert result.records["score"].tolist() == sorted(
        result.scores()["score"][~table(rows).duplicated().to_numpy()]
    )
    for record in result.records.itertuples():
        assert record.itemset == named(miner.rarest(rows[record.row - 1]))
        assert record.score == record.score1 * record.score2
    assert result.infrequent_share == np.mean([bool(miner.rarest(r)) for r in miner.records])


@given(SEEDS, THRESHOLDS, LONGEST)
def test_a_fitted_scorer_equals_brute_force_on_new_records(seed, thresholds, longest):
    fitted = random_records(seed, 25)
    new = random_records(seed + 1, 8) + random_records(seed, 8, (0, 1, -0.5))
    scorer = Scorer.fit(*matrices(fitted), thresholds, longest)
    expected = np.array([Miner(fitted, thresholds, longest).scores(record) for record in new])
    assert np.column_stack(scorer.scores(*matrices(new))) == pytest.approx(expected)


def test_small_blocks_and_other_thresholds_change_no_result():
    flows = hettui.load(table(random_records(1, 300, ("p", "q", "r"))))
    whole = find_rare(flows, RareSettings(top=10_000, beside=()))
    pieces = find_rare(in_blocks(flows, 7), RareSettings(top=20, beside=(0, 0.1, 0.5, 1)))
    pd.testing.assert_frame_equal(pieces.scores(), whole.scores())
    pd.testing.assert_frame_equal(pieces.records, whole.records.head(20))


@given(st.lists(st.integers(0, 5) | st.floats(-1e300, 1e300), min_size=1, max_size=60))
def test_an_itemsets_median_is_numpys(numbers):
    cells = np.array(numbers, float)[:, None]
    assert Scorer.fit(np.zeros_like(cells), cells, support=1).medians[0, 0] == np.median(cells)


def test_a_scorer_takes_no_categories_no_numbers_or_no_records():
    cells, none = np.array([[0.0], [0], [0], [1]]), np.empty((4, 0))
    assert np.array(Scorer.fit(none, cells).scores(none, cells)).tolist() == [[1] * 4] * 2
    scorer = Scorer.fit(cells, none)
    assert np.array(scorer.scores(cells, none)).tolist() == [[1, 1, 1, 0.25], [1] * 4]
    assert np.size(scorer.scores(cells[:0], none[:0])) == 0


@pytest.mark.parametrize("field", ["patterns", "weights", "thresholds", "medians"])
def test_a_scorer_whose_arrays_disagree_is_refused(field):
    scorer = Scorer.fit(*matrices(random_records(0, 25)))
    with pytest.raises(ValueError, match="scorer"):
        replace(scorer, **{field: getattr(scorer, field)[..., 1:]})


def test_patterns_survive_more_combinations_than_a_number_holds():
    lines = np.random.default_rng(0).choice([0, 1, 300, 65_535], (12, 500)).astype(float)
    lines[5] -= 0.5
    found = find_patterns(map(CodedColumn.of, np.hstack([lines, lines[:, :9]])), 509)
    assert (found.categories[:, found.of_record[:500]] == lines).all()
    assert sorted(found.records) == [1] * 491 + [2] * 9


def test_each_class_has_scikit_learns_auc_over_rows_and_over_records():
    frame = table(random_records(3, 60, ("p", "q", "r"))).sample(400, replace=True, random_state=0)
    frame["label"] = np.random.default_rng(0).choice(["normal", "smurf", "pod", "perl"], 400)
    result = hettui.rare(in_blocks(hettui.load(frame), 50), beside=0.3)
    frame["score"] = result.scores()["score"].to_numpy()
    lines = result.classes.set_index("label").drop("normal")
    assert list(lines.index) == ["all attacks", "DoS", "U2R", "perl", "pod", "smurf"]
    for column, rows in (("mtsc_auc", frame), ("mtsc_auc_distinct", frame.drop_duplicates())):
        for members, auc in zip(lines["members"], lines[column], strict=True):
            own = rows[rows["label"].isin(["normal", *members])]
            assert auc == pytest.approx(roc_auc_score(own["label"] != "normal", -own["score"]))


def test_without_a_normal_class_there_are_shares_but_no_auc():
    classes = hettui.rare(worked_example().assign(label=list("uvuvuu")), beside=()).classes
    assert classes["mtsc_auc"].isna().all()
    assert classes["infrequent"].notna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": list("MNOPR")}, "needs a categorical column"),
        ({"categorical": "label"}, "not a feature"),
        ({"column_support": "size=0.1"}, "not a categorical column"),
        ({"column_support": "M=30"}, "COLUMN=SHARE"),
        ({"support": 30}, "at most 1"),
    ],
)
def test_bad_choices_are_named(options, message):
    with pytest.raises(hettui.HettuiError, match=message):
        hettui.rare(worked_example().assign(label="normal"), **options)


def test_a_table_of_numbers_takes_its_items_from_the_destination_port():
    frame = pd.DataFrame({"Destination Port": [80, 80, 80, 22], "size": [1, 2, 3, 4]})
    assert hettui.rare(frame).records["itemset"].iloc[0] == {"Destination Port": "22"}


def test_too_many_itemsets_are_refused():
    frame = pd.DataFrame({f"f{number}": ["p", "p"] for number in range(90)})
    with pytest.raises(hettui.InputError, match="too many itemsets of 3"):
        hettui.rare(frame)


def test_the_command_explains_records_and_writes_every_rows_scores(cli, tmp_path):
    source, scores = tmp_path / "in.csv", tmp_path / "scores.csv"
    worked_example().to_csv(source, index=False)
    finished = cli("rare", source, "--categorical", "N", "--support", 0.4, "--rarity", scores)
    assert "size 10 (20)" in finished.out
    assert pd.read_csv(scores)["score1"].round(2).tolist() == [1, 0.33, 1, 0.33, 1, 1]
    found = json.loads(cli("rare", source, "--support", 0, "--format", "json").out)
    assert [record["support"] for record in found["records"]] == [None] * 6
    assert "No itemset is infrequent" in found["cautions"][0]


def test_kdd_ranks_rare_attacks_and_not_its_syn_flood(shared):
    result = hettui.rare(shared / KDD, beside=())
    assert len(result.attributes.categorical) == 7
    auc = result.classes.set_index("label")["mtsc_auc"]
    assert min(auc["R2L"], auc["U2R"]) > 0.9
    assert auc["neptune"] < 0.7


@pytest.mark.parametrize("fitted", [3, 100, 127, 128, 256, 32_700, 65_536])
@pytest.mark.parametrize("given", [1, 100, 300])
def test_a_scorer_takes_any_vocabulary_after_any_other(fitted, given):
    """Patterns are numbered in the narrowest type, where a sum raises or wraps round."""
    codes = np.arange(fitted).repeat(1 + np.arange(fitted) % 2)[:, None]
    scorer = Scorer.fit(codes, codes + 1.0, support=1.0)
    asked = fitted - 1 + 50 * (given > 1) - np.arange(given)[:, None]
    score1, score2 = scorer.scores(asked, asked + 1.0)
    known = (asked[:, 0] >= 0) & (asked[:, 0] < fitted)
    assert score1.tolist() == (known * (1 + asked[:, 0] % 2) / len(codes)).tolist()
    assert (score2[known] == 1).all()


def test_a_lone_attack_that_kdd_also_has_gets_no_family():
    result = hettui.rare(hettui.sample_file(), where="label=normal,Worm", beside=())
    assert list(result.classes["label"]) == ["normal", "Worm"]
