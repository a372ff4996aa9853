import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.engine.families import family_of
from hettui.engine.models import analysis
from hettui.engine.models.sampling import sample, split
from hettui.engine.models.settings import CompareSettings
from hettui.engine.models.targets import Targets, distinct_records
from tests.engine.models.made_up import QUICK, overlapping, probabilities, table
from tests.real_data import NSL_TEST, NSL_TRAIN, UNSW_PARTITION

STRATA = st.lists(st.integers(0, 5), min_size=1, max_size=200).map(np.array)


def train(frame, **options):
    return hettui.train(frame, **{"model": "forest"} | QUICK | options)


@given(STRATA, st.floats(0, 0.9), st.integers(0, 99))
def test_a_split_parts_the_rows_by_class_and_trains_on_every_class(strata, share, seed):
    kept, held = split(strata, share, seed)
    assert sorted([*kept, *held]) == list(range(len(strata)))
    assert set(strata[kept]) == set(strata)
    counts = np.bincount(strata)
    assert (abs(np.bincount(strata[held], minlength=len(counts)) - share * counts) <= 1).all()


def test_a_sample_keeps_rare_classes_whole_and_common_ones_in_proportion():
    strata = np.repeat([0, 1, 2], [60_000, 30_000, 7])
    counts = np.bincount(strata[sample(strata, 3000, seed=0)])
    assert 2990 < counts.sum() <= 3000
    assert counts[2] == 7
    assert 1.7 < counts[0] / counts[1] < 2


def test_records_equal_a_groupby():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.integers(0, 60, 300), "label": random.choice([*"abc"], 300)})
    flows = hettui.load(frame)
    records, groups = (
        distinct_records(flows, flows.behaviour),
        frame.groupby("x", sort=False)["label"],
    )
    classes = np.array(Targets.of_records(records).classes)
    assert [set(classes[line]) for line in Targets.of_records(records).matrix] == groups.agg(
        set
    ).tolist()
    assert (
        classes[Targets.of_records(records).main].tolist()
        == groups.agg(lambda g: g.mode()[0]).tolist()
    )


def test_rows_that_differ_only_in_address_never_stand_on_both_sides():
    """With labels that are pure chance, only a leak could give a good score."""
    frame = table(300).assign(label=np.random.default_rng(5).choice(["normal", "attack"], 300))
    copies = pd.concat([frame.assign(srcip=f"10.0.0.{host}") for host in range(8)])
    result = train(copies)
    assert result.split.distinct_rows == 300
    assert set(np.bincount(result.split.held_out % 300)) == {0, 8}
    assert result.metrics["accuracy"] < 0.65


@pytest.mark.parametrize("model", ["enhanced-adaboost", "ml-knn"])
def test_held_out_rows_leave_no_trace_in_the_model(model, tmp_path):
    frame = table().assign(apart=1.2 ** np.arange(10, 410))  # so that no edit regroups the rows
    held = train(frame, model=model, save=tmp_path / "first").split.held_out
    frame.loc[held, "kind"], frame.loc[held, "count"] = "other", 10**9
    train(frame, model=model, save=tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_another_seed_holds_out_other_rows():
    first, second = (train(table(), seed=seed).split.held_out for seed in (0, 1))
    assert not np.array_equal(first, second)


def test_training_says_when_it_samples():
    result = train(table(1000), max_rows=200)
    assert result.model.rows <= 200
    assert f"Trained on {result.model.rows} of {result.split.training_rows} " in result.cautions[0]


def test_with_nothing_held_out_it_trains_on_all_rows_and_says_so():
    result = train(table(), holdout=0)
    assert (result.model.rows, result.metrics) == (400, {})
    assert "not measured" in result.cautions[0]


def test_an_unseen_class_counts_as_wrong_and_is_named():
    fresh = table(seed=1).replace("scan", "worm")
    result = hettui.predict(fresh, train(table()).model)
    assert result.metrics["accuracy"] == pytest.approx((fresh["label"] != "worm").mean())
    assert result.confusion.loc["worm", "scan"] == (fresh["label"] == "worm").sum()
    assert "worm" in result.cautions[0]


def test_classes_match_in_any_letter_case():
    result = hettui.predict(table(seed=1).replace("scan", "SCAN"), train(table()).model)
    assert result.metrics["accuracy"] == 1


def test_a_single_label_models_accuracy_is_the_share_of_rows_given_their_own_label():
    frame = overlapping()
    result = hettui.predict(frame, train(frame).model)
    right = result.predictions["predicted"] == frame["label"]
    assert result.metrics["accuracy"] == pytest.approx(right.mean())
    assert result.metrics["subset_accuracy"] < right.mean() < 1


def test_predictions_keep_their_input_rows_through_sorting_and_filtering():
    frame = table(seed=1).assign(timestamp=1.6e9 - np.arange(400))
    result = hettui.predict(frame, train(table()).model, order="time", where="count>10")
    kept = frame[frame["count"] > 10]
    assert result.predictions["row"].tolist() == (kept.index + 1).tolist()
    assert result.predictions["predicted"].tolist() == kept["label"].tolist()


def test_missing_columns_are_named():
    with pytest.raises(hettui.InputError, match="missing or excluded: kind, noise"):
        hettui.predict(table().drop(columns=["kind", "noise"]), train(table()).model)


@pytest.mark.parametrize("role", ["label", "identifier"])
def test_a_model_still_reads_a_column_that_is_no_feature_now(role, tmp_path):
    model = train(table()).model
    profile = tmp_path / "profile.toml"
    profile.write_text(f'label = "label"\nroles = {{ {role} = ["kind", "noise"] }}')
    result = hettui.predict(table(), model, profile=profile)
    assert result.predicted.names().equals(hettui.predict(table(), model).predicted.names())
    assert "a label or an identifier (kind, noise)" in " ".join(result.cautions)


def test_a_column_that_a_small_file_types_otherwise_keeps_its_meaning():
    frame = table().assign(kind=lambda f: f["kind"].map({"icmp": "1", "tcp": "x", "udp": "y"}))
    encoder = train(frame).model.encoder
    code = encoder.features[0].categories.index("1")
    small = frame[:2].assign(kind=[1, 7], noise="-")
    x = encoder.reader(hettui.load(small))(slice(None))
    assert x[:, [0, 3]].tolist() == [[code, 0], [3, 0]]
    with pytest.raises(hettui.InputError, match="noise held numbers in training"):
        encoder.reader(hettui.load(frame.assign(noise="loud")))


def test_text_matches_in_any_letter_case_unless_case_told_values_apart():
    frame = table()[["kind", "noise", "label"]]
    shouted = hettui.load(frame.assign(kind=frame["kind"].str.upper()))
    model = train(frame).model
    assert np.array_equal(probabilities(model, shouted), probabilities(model, hettui.load(frame)))
    encoder = train(frame.replace({"tcp": "Icmp"})).model.encoder
    assert set(encoder.reader(shouted)(slice(None))[:, 0]) == {3}


@pytest.mark.parametrize("learnt", [bool, int, str])
@pytest.mark.parametrize("met", [bool, int, str])
def test_a_flag_keeps_its_meaning_however_it_is_written(learnt, met):
    frame = table().assign(flag=lambda f: f["label"] == "scan")[["flag", "noise", "label"]]
    model = train(frame.astype({"flag": learnt})).model
    given = hettui.predict(frame.astype({"flag": met}), model).predictions["predicted"]
    assert (given == "scan").tolist() == frame["flag"].tolist()


def test_a_column_of_strange_values_is_named():
    numbered = table().assign(kind=6)
    caution = "Most values were not seen in training, in: kind."
    assert hettui.predict(numbered.drop(columns="label"), train(table()).model).cautions == (
        caution,
    )
    result = hettui.compare(table(), test=numbered, model="forest", **QUICK)
    assert result.runs["forest"].cautions == (caution,)


@pytest.mark.parametrize("filling", ["text", 7])
def test_a_column_that_was_empty_in_training_may_hold_anything(filling):
    model = train(table().assign(spare=np.nan)).model
    assert hettui.predict(table().assign(spare=filling), model).metrics["accuracy"] == 1


@pytest.mark.parametrize(
    ("frame", "options", "complaint"),
    [
        (table().drop(columns="label"), {}, "needs labels"),
        (table(), {"where": "label=scan"}, "only scan"),
        (table().assign(label=[f"c{n}" for n in range(400)]), {}, "at most 250 classes"),
        (table()[["count", "label"]], {"exclude": "count"}, "no feature"),
        (table()[["count", "label"]].assign(count=1), {}, "the same features"),
        (table(), {"families": True}, "none of the classes is a KDD attack"),
    ],
)
def test_what_cannot_be_learnt_is_refused(frame, options, complaint):
    with pytest.raises(hettui.InputError, match=complaint):
        train(frame, **options)


def test_compare_measures_each_model_as_train_does():
    result = hettui.compare(overlapping(), model=["ml-knn", "forest", "ml-knn"], **QUICK)
    assert result.models["model"].tolist() == ["ml-knn", "forest"]
    assert result.runs["forest"].metrics == train(overlapping()).metrics


def test_a_separate_test_is_measured_whole_and_its_training_rows_are_counted():
    test = pd.concat([table(100, seed=1), table()[:7]])
    run = hettui.compare(table(), test=test, model="forest", **QUICK).runs["forest"]
    assert (run.model.rows, run.classes["rows"].sum()) == (400, 107)
    assert run.cautions[0].startswith("7 of the 107 rows (6.5%) are training rows")


def test_an_earlier_comparison_is_reused_only_under_the_same_settings():
    flows = hettui.load(table())

    def compared(earlier=None, **options):
        return analysis.compare(flows, CompareSettings(**QUICK | options), earlier=earlier)

    first = compared(model="forest")
    assert compared(first, model=["adaboost", "forest"]).runs["forest"] is first.runs["forest"]
    assert compared(first, model="forest", trees=3).runs["forest"] is not first.runs["forest"]
    flows = flows.exclude(["kind"])
    assert compared(first, model="forest").runs["forest"] is not first.runs["forest"]


def test_families_travel_with_the_model():
    frame = table().replace({"flood": "smurf", "scan": "satan"})
    model = train(frame, families=True).model
    assert model.classes == ("normal", "DoS", "Probe")
    assert hettui.predict(frame.replace("smurf", "apache2"), model).metrics["accuracy"] == 1


def test_families_agree_with_kdds_own_list(shared):
    words = (shared / "data/kdd/training_attack_types").read_text().split()
    assert [family_of(attack).lower() for attack in words[::2]] == words[1::2]


def test_the_vote_is_neither_of_its_voters_on_nsl_kdd(shared):
    options = {"model": "enhanced-adaboost", "families": True, "max_rows": 4000, **QUICK}
    [run] = hettui.compare(shared / NSL_TRAIN, test=shared / NSL_TEST, **options).runs.values()
    assert run.classes["class"].tolist() == ["normal", "DoS", "Probe", "R2L", "U2R"]
    assert (run.voters["rows_where_the_vote_differs"] > 50).all()


def test_the_unsw_partition_has_its_published_records(shared):
    flows = hettui.load(shared / UNSW_PARTITION)
    records = distinct_records(flows, flows.behaviour)
    assert (len(records.groups.first_rows), len(Targets.of_records(records).sets)) == (53_946, 37)
