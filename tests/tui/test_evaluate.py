import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hettui
from hettui.engine.grid import analysis
from hettui.engine.grid.detectors.registry import BUILT_IN
from hettui.engine.grid.settings import EvaluateSettings
from hettui.tui.panels.evaluate import words
from hettui.tui.panels.evaluate.curves import curve_points
from tests.engine.grid.made_up import traffic
from tests.tui.driving import workbench

QUICK = EvaluateSettings(detector=("pca", "knn"))


@pytest.fixture
def log(tmp_path, monkeypatch):
    """A log, and in mine.csv scores that find its large uploads and not its flood."""
    monkeypatch.chdir(tmp_path)
    frame = traffic()
    frame.to_csv("log.csv", index=False)
    pd.DataFrame({"row": frame.index + 1, "score": frame["size"]}).to_csv("mine.csv", index=False)
    return frame


@pytest.fixture
def ran(monkeypatch):
    """The detector of each cell that is run."""
    detectors = []
    run_cell = analysis.run_cell

    def noted(task, detector, progress):
        detectors.append(detector)
        return run_cell(task, detector, progress)

    monkeypatch.setattr(analysis, "run_cell", noted)
    return detectors


async def visit(user, wait=True):
    user.app.preferences.change(QUICK)
    await user.press("0", wait=wait)


async def add(user, kind, text):
    await user.press("a", *["down"] * ["detector", "scores", "dataset"].index(kind), "enter")
    await user.type(text)
    await user.press("enter")


def listed_rows(user):
    return user.panel.listing.flows.input_rows().tolist()


def test_every_built_in_is_introduced():
    assert list(words.BUILT_IN) == list(BUILT_IN)


async def test_each_view_and_the_command(log, looks_right, cli):
    async with workbench("log.csv") as user:
        await visit(user)
        await add(user, "scores", "mine.csv")
        area = roc_auc_score(log.label != "normal", log["size"])
        assert f"ROC-AUC  {area:.2f}".replace("0.", ".") in user.text
        for name in ("types", "attacks", "curves", "difference"):
            looks_right(user, name)
            await user.press("v")
        assert "chosen with the labels" in user.text
        await user.check_command(cli, ignoring=["seconds"])


@pytest.mark.parametrize("baseline", [[], ["b"]])
async def test_enter_opens_the_missed_flows_and_f_the_false_alarms(log, baseline):
    normal = log[log.label == "normal"]
    normal = normal[int(0.3 * len(normal)) :] if baseline else normal
    threshold = normal["size"].nlargest(len(normal) // 100 + 1).min()
    async with workbench("log.csv") as user:
        await visit(user)
        await add(user, "scores", "mine.csv")
        await user.press(*baseline, "f")
        assert listed_rows(user) == (normal.index[normal["size"] > threshold] + 1).tolist()
        await user.press("escape", "v", "enter")
        assert "flood missed by mine.csv" in user.text
        missed = (log.label == "flood") & (log["size"] <= threshold)
        assert listed_rows(user) == (log.index[missed] + 1).tolist()


async def test_an_added_dataset_runs_only_its_cells_and_opens_its_own_flows(log, ran, cli):
    other = traffic(400, seed=1).assign(proto="sctp")
    other.to_csv("other.csv", index=False)
    async with workbench("log.csv") as user:
        await visit(user)
        await add(user, "dataset", "other.csv")
        assert len(ran) == 8
        assert "the mean of 2 datasets" in user.text
        await user.check_command(cli, ignoring=["seconds"])
        ran.clear()
        await user.press("enter", "down", "enter")
        assert "in other.csv" in user.text
        await user.press("enter")
        assert "sctp" in user.text
        await user.press("escape", "escape", "V")
        assert "Friedman" in user.text
        await user.press("d", "enter")
        assert (list(user.panel.selection.result.datasets), len(ran)) == (["log.csv"], 0)


async def test_what_is_refused_leaves_the_grid_and_a_failure_shows_its_cause(log):
    pd.read_csv("mine.csv")[1:].to_csv("short.csv", index=False)
    async with workbench("log.csv") as user:
        await visit(user)
        for kind, text, cause in [
            ("scores", "short.csv", "missing for row 1"),
            ("detector", "nothing", "There is no detector"),
            ("dataset", "absent.csv", "does not exist"),
        ]:
            await add(user, kind, text)
            assert cause in user.text
            assert "by anomaly type" in user.text
        await add(user, "detector", "tests.engine.grid.made_up:leave")
        assert "failed: SystemExit" in user.text
        await user.press("enter", "v", "v", "v")
        assert user.panel.selection.result.detectors[1:] == ("pca", "knn", "random", "best-column")


async def test_cells_fill_in_and_a_cancel_keeps_them(log, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setitem(BUILT_IN, "pca", lambda *given: go_on.wait() and BUILT_IN["knn"](*given))
    async with workbench("log.csv") as user:
        await visit(user, wait=False)
        await user.until(lambda: "pca has not finished" in user.text)
        await user.until(lambda: len(user.panel.selection.result.cells) == 3)
        await user.press("escape", "down")
        assert "chance that an attack outscores" in user.text
        assert user.panel.view() is None
        go_on.set()
        await user.press("R")
        assert user.panel.selection.result.is_complete


def test_the_curves_enclose_the_figures(log):
    result = hettui.evaluate(log, detector={"mine": log["size"].clip(upper=2000) // 100})
    judged = result.cells["DataFrame", "mine"].flows
    areas = [np.trapezoid(y, x) for x, y in curve_points(judged.curve)]
    assert areas == pytest.approx([judged.overall[name].value for name in ("auc", "ap")])
