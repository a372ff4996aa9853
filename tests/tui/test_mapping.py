"""The Association and Mapping panels, and the views that open from them."""

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.core.paths import sample_file
from hettui.engine.mapping import analysis
from hettui.tui.panels.base import Panel
from hettui.tui.panels.mapping.cells import short
from hettui.tui.panels.mapping.panel import MappingPanel
from hettui.tui.widgets.table import TableView
from tests.real_data import IOT23, KDD
from tests.tui.driving import SIZES, workbench

KINDS = ["Web Attack - Cross-site Scripting", "DoS slowloris", "Heartbleed", "x[/bold]", "Scan"]


def saved(folder, name, **columns):
    pd.DataFrame(columns).to_csv(folder / name, index=False)
    return folder / name


@pytest.fixture
def crowded(tmp_path):
    """Twenty attacks, some with long names, in blocks."""
    sizes, labels = [], []
    for n in range(20):
        rows = 40 if n % 3 else 12
        sizes += [(0, 900)[n % 2]] * rows
        labels += [f"{KINDS[n % 5]} {n}"] * rows
    return saved(
        tmp_path, "crowded.csv", size=[0, 1, 2, 3] * 9 + sizes, label=["normal"] * 36 + labels
    )


@pytest.fixture
def unsw_like(tmp_path):
    """Made-up rows with the column and class names of UNSW-NB15."""
    labels = (["Normal"] * 9 + ["Exploits"] + ["Normal"] * 9 + ["Worms"]) * 12
    values = [200 if label == "Worms" else row % 7 for row, label in enumerate(labels)]
    columns = dict.fromkeys(["sttl", "sinpkt", "smean", "ct_state_ttl"], values)
    return saved(tmp_path, "made_up.csv", **columns, attack_cat=labels)


@pytest.fixture
def opened(monkeypatch):
    """The rows and marked rows of each drill-down."""
    calls, show = [], Panel.show_flows

    def record(panel, rows, title, marked):
        calls.append((rows, marked))
        show(panel, rows, title, marked)

    monkeypatch.setattr(Panel, "show_flows", record)
    return calls


@pytest.mark.parametrize(("size", "theme"), [*((s, "dark") for s in SIZES), (SIZES[0], "mono")])
async def test_each_view_looks_right(looks_right, size, theme):
    steps = {
        "association": ["2"],
        "mapping": ["3"],
        "evidence": ["enter"],
        "firmness": ["escape", "f"],
    }
    async with workbench(size=size, theme=theme) as user:
        for name, keys in steps.items():
            await user.press(*keys)
            looks_right(user, f"{name}-{theme}")


async def test_a_result_that_arrives_before_the_layout_is_drawn_the_same(monkeypatch):
    async def screens():
        async with workbench(size=SIZES[1]) as user:
            await user.press("3")
            mapping = user.text
            await user.press("enter", "enter")
            return mapping, user.text

    usual = await screens()
    for kind in (MappingPanel, TableView):
        monkeypatch.setattr(kind, "call_after_refresh", lambda _, call, *given: call(*given))
    assert await screens() == usual


async def test_each_view_has_its_headless_command(cli, tmp_path):
    other = saved(tmp_path, "other.csv", size=range(30), ttl=64, label=["normal", "worm"] * 15)
    async with workbench(exclude=("ttl",)) as user:
        for keys in (["2"], ["3", "enter"], ["escape", "f"], ["tab", "enter"]):
            await user.press(*keys)
            await user.check_command(cli)
        assert "--sigmas=1.0" in user.panel.command()
        await user.press("escape", "escape", "v")
        await user.type(other)
        await user.press("enter")
        await user.check_command(cli)


@pytest.mark.parametrize("size", SIZES)
async def test_twenty_long_names_keep_the_caution_and_a_key_shows_the_diagram(
    looks_right, crowded, size
):
    async with workbench(crowded, size=size) as user:
        await user.press("2", "end")
        assert "x[/bold] 8" in user.text
        looks_right(user, "association-crowded")
        await user.press("3")
        assert "in blocks by label" in user.text
        looks_right(user, "mapping-crowded")
        await user.press("d", "end")
        assert "x[/bold] 8" in user.text.split("POINT")[1]
        assert "Heartbleed 12" in user.text


@pytest.mark.parametrize(
    ("name", "columns", "words"),
    [
        ("empty", {"label": ["normal", "rare"]}, "S to lower min-rows"),
        ("error", {"port": [80, 443]}, "Mapping needs labels"),
    ],
    ids=["empty", "error"],
)
async def test_data_that_cannot_be_mapped_says_why(
    looks_right, tmp_path, monkeypatch, name, columns, words
):
    monkeypatch.chdir(tmp_path)
    async with workbench(saved(tmp_path, "log.csv", size=[1, 2], **columns).name) as user:
        for key, panel in [("2", "association"), ("3", "mapping")]:
            await user.press(key, "enter", "f", "p", "v", "d")
            assert words in user.text
            looks_right(user, f"{panel}-{name}")


async def test_a_small_screen_lists_every_kdd_attack_and_says_why_it_has_its_type(shared):
    async with workbench(shared / KDD) as user:
        await user.press("3")
        assert all(name in user.text for name in user.panel.result.measures.attacks)
        assert "collective: fills 182 of the 200 flows around it." in user.text


async def test_a_pass_that_chance_would_give_is_marked_and_explained(shared):
    async with workbench(shared / IOT23) as user:
        await user.press("3", "down")
        assert "≈15.0 (13.6)  polyform      39%!" in user.text
        assert "No more contextual than chance" in " ".join(user.text.split())


async def test_a_new_threshold_remaps_both_panels_without_reading_the_data(monkeypatch, cli):
    async with workbench() as user:
        await user.press("3")
        with monkeypatch.context() as patch:
            patch.delattr(analysis, "measure")
            await user.press("s", "tab")
            await user.type("10")
            await user.press("enter")
            assert user.panel.result.type_names[0] == "polyform"
            await user.press("2")
            assert "collective >10" in user.text
        await user.check_command(cli)


async def test_the_rule_key_switches_to_the_permutation_test_and_back(cli, unsw_like):
    async with workbench(unsw_like) as user:
        await user.press("3", "r")
        assert "99 permutations" in user.text
        await user.check_command(cli)
        await user.press("f")
        assert "under the paper's rule" in user.text
        await user.press("escape", "r")
        assert "if above 45, 20, 12.5" in user.text


async def test_the_table_sorts_and_the_features_follow_the_cursor():
    async with workbench() as user:
        await user.press("2", ">", ">", "home")
        assert "Features of SYN flood" in user.text
        await user.press("tab", "down")
        feature = user.app.focused.row["feature"]
        await user.press("enter")
        assert f"Distribution of {feature}" in user.text


async def test_every_aggregate_of_the_evidence_opens_its_flows(opened):
    frame = pd.read_csv(sample_file())
    attack, normal = (np.flatnonzero(frame["label"] == name) for name in ("Backdoor", "normal"))
    near = {n for row in attack for n in [*normal[normal < row][-15:], *normal[normal > row][:15]]}
    async with workbench() as user:
        await user.press("2", "enter", "enter")
        assert "24 marked" in user.text
        assert [rows.tolist() for rows in opened.pop()] == [sorted({*near, *attack}), [*attack]]
        await user.press("escape", "tab", "end")
        held = user.app.focused.row
        await user.press("enter")
        rows, marked = opened.pop()
        assert (len(rows) - len(marked), len(marked)) == (held["normal_rows"], held["attack_rows"])
        await user.press("escape", "tab")
        held = user.app.focused.row
        await user.press("enter")
        assert len(opened.pop()[1]) == held["rows"]


@pytest.mark.parametrize("theme", ["dark", "mono"])
async def test_the_paper_and_another_dataset_stand_beside_ours(
    looks_right, unsw_like, tmp_path, theme
):
    other = saved(
        tmp_path, "other.csv", size=[0, 9, 1] * 10, label=["normal", "WORMS", "normal"] * 10
    )
    async with workbench(unsw_like, theme=theme) as user:
        await user.press("3", "p")
        assert "Only part of it is loaded: 240 of" in user.text
        looks_right(user, f"published-{theme}")
        await user.press("escape", "v")
        await user.type(other)
        await user.press("enter")
        looks_right(user, f"comparison-{theme}")
        assert str(other) in user.panel.inputs
        await user.press("a")
        await user.type(saved(tmp_path, "unlabelled.csv", size=[1], port=[2]))
        await user.press("enter")
        assert "needs labels" in user.text
        await user.press("d", "a")
        await user.type(other)
        await user.press("enter")
        assert user.panel.added == (other,)  # and not twice
        await user.press("down", "enter")
        assert user.panel.result.features.equals(hettui.explain(unsw_like, "Worms").features)


async def test_an_attack_that_is_too_small_is_named(tmp_path):
    labels = ["normal", "normal", "worm"] * 12 + ["probe"] * 3
    async with workbench(saved(tmp_path, "few.csv", size=range(39), label=labels)) as user:
        await user.press("3")
        assert "1 small attack skipped" in user.text
        await user.press("2")
        assert "Skipped: probe (3)" in user.text


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0, "0"),
        (0.0456, "0.046"),
        (-2e-5, "-2e-05"),
        (999.6, "1k"),
        (1_040_000, "1.04M"),
        (1e300, "1e+300"),
    ],
)
def test_numbers_are_shortened_to_three_figures(number, text):
    assert short(number) == text
