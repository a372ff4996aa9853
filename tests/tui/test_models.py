import pytest

import hettui
from hettui.engine.models.settings import CompareSettings
from hettui.tui.panels.models.transfer import TransferPanel
from tests.engine.models.made_up import QUICK, overlapping
from tests.tui.driving import workbench


@pytest.fixture
def path(tmp_path):
    """Some scans look like normal rows, so that there are errors to open."""
    frame = overlapping()
    frame.loc[frame.index[frame["label"] == "normal"][:12], "label"] = "scan"
    frame.to_csv(tmp_path / "flows.csv", index=False)
    return tmp_path / "flows.csv"


async def visit(user, *names, wait=True, **options):
    user.app.preferences.change(CompareSettings(model=names, **QUICK | options))
    await user.press("9")
    await user.press("enter", wait=wait)


async def test_the_comparison_its_classes_and_its_confusions(path, cli, looks_right, frozen_clock):
    async with workbench(path) as user:
        await visit(user, "ml-knn", "forest")  # boosting's figures vary with the libraries' version
        assert "Classes, by ml-knn" in user.text
        looks_right(user, "classes")
        await user.press("down", "v")
        assert "Confusion matrix of forest" in user.text
        await user.resize(120, 40)
        looks_right(user, "both")
        await user.check_command(cli)


async def test_a_cell_opens_the_rows_that_it_counts(path):
    async with workbench(path) as user:
        await visit(user, "forest")
        count = user.panel.result.runs["forest"].confusion.loc["scan", "normal"]
        await user.press("v", "tab", "right", "enter")
        assert "no such rows" in user.text
        await user.press("left", "down", "down", "down", "enter")
        assert count > 0
        assert "scan predicted as normal" in user.text
        assert len(user.panel.view().flat) == count


async def test_a_model_is_added_without_training_the_others_again_and_can_be_saved(path):
    async with workbench(path) as user:
        await visit(user, "forest")
        forest = user.panel.result.runs["forest"]
        await user.press("m")
        await user.type("ml-knn")
        await user.press("enter")
        assert user.panel.result.runs["forest"] is forest
        await user.press("d")
        await user.type(path.with_name("saved"))
        await user.press("enter")
    assert hettui.predict(path, path.with_name("saved")).model.name == "ml-knn"


async def test_the_models_are_judged_on_another_file_and_then_on_held_out_rows_again(
    path, cli, frozen_clock
):
    other = path.with_name("other.csv")
    overlapping().query("label != 'scan'").to_csv(other, index=False)
    expected = hettui.compare(path, test=other, model=["forest"], **QUICK).runs["forest"]
    async with workbench(path) as user:
        await visit(user, "forest")
        held_out = user.panel.result.runs["forest"].metrics
        await user.press("t")
        await user.type(other)
        await user.press("enter")
        assert "other.csv" in user.text
        assert user.panel.result.runs["forest"].metrics == expected.metrics != held_out
        assert str(other) in user.panel.inputs
        await user.check_command(cli)
        await user.press("tab", "enter")
        assert "Open other.csv by itself" in user.text
        await user.press("t")
        assert user.panel.result.runs["forest"].metrics == held_out


async def test_a_test_file_that_cannot_be_used_is_named_and_can_be_dropped(path):
    overlapping().drop(columns="label").to_csv(path.with_name("bare.csv"), index=False)
    async with workbench(path) as user:
        await visit(user, "forest")
        await user.press("t")
        await user.type(path.with_name("bare.csv"))
        await user.press("enter")
        assert "needs labels" in user.text
        await user.press("v", "d", "t")
        assert "Classes, by forest" in user.text


async def test_losses_are_drawn_during_training_which_can_be_cancelled(path, monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setattr("hettui.tui.panels.models.charts._REDRAW_SECONDS", 0.1)
    async with workbench(path) as user:
        await visit(user, "mld-no-pretraining", epochs=10_000, wait=False)
        await user.until(lambda: "Classifier loss" in user.text)
        assert user.panel.result is None
        await user.press("escape")
        assert "Cancelled" in user.text
        await visit(user, "mld-no-pretraining")
        await user.press("R", "v", "v")
        assert "Classifier loss" in user.text


async def test_unlabelled_data_says_what_is_missing_and_keys_do_no_harm(tmp_path):
    overlapping().drop(columns="label").to_csv(tmp_path / "bare.csv", index=False)
    async with workbench(tmp_path / "bare.csv") as user:
        await user.press("9", "v", "d")
        assert "training needs labels" in user.text
        await user.press("x")
        assert isinstance(user.panel, TransferPanel)


async def test_nothing_is_trained_until_the_user_asks(path):
    async with workbench(path) as user:
        user.app.preferences.change(CompareSettings(**QUICK))
        await user.press("9", "m")
        await user.type("enhanced")
        await user.press("enter")
        assert "Press Enter to train boosted, forest." in user.text
        assert user.panel.result is None
        await user.press("enter")
        assert list(user.panel.result.runs) == ["boosted", "forest"]


async def test_the_models_are_ranked_over_an_added_dataset(path, cli, looks_right, frozen_clock):
    overlapping(seed=1).to_csv(path.with_name("other.csv"), index=False)
    async with workbench(path) as user:
        user.app.preferences.change(CompareSettings(model=("ml-knn", "forest"), **QUICK))
        await user.press("9", "a")
        await user.type(path.with_name("other.csv"))
        await user.press("enter")
        assert "Ranks by macro F1 over 2 datasets" in user.text
        looks_right(user, "datasets")
        await user.check_command(cli)
        await user.press("d")
        assert "Press Enter to train" in user.text
