import pytest

from hettui.core.paths import sample_file
from tests.real_data import UNSW
from tests.tui.driving import SIZES, workbench


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def faulty(here):
    rows = [
        f"{n % 7},{200 if n % 5 == 0 else 64},1,{'ab'[n % 2]},{'x[/b]' if n % 5 == 0 else 'normal'}"
        for n in range(60)
    ]
    rows[30] = "inf" + rows[30][1:]
    (here / "faulty.csv").write_text("size,ttl,flat,site,label\n" + "\n".join(rows) + "\n")
    return "faulty.csv"


async def test_the_sample(looks_right, cli):
    async with workbench() as user:
        for size in SIZES:
            await user.resize(*size)
            looks_right(user, "sample")
        await user.check_command(cli)


async def test_each_table_of_a_faulty_file(faulty, looks_right):
    async with workbench(faulty) as user:
        for name in ("classes", "columns", "shortcuts", "duplicates", "repairs"):
            looks_right(user, name)
            await user.press("tab")


async def test_without_colour(looks_right):
    async with workbench(theme="mono") as user:
        assert user.text.isascii()
        looks_right(user, "mono")


async def test_enter_opens_the_flows_behind_each_finding(faulty):
    async with workbench(faulty) as user:
        for keys in (["down"], ["tab", "tab"]):
            await user.press(*keys, "enter")
            assert len(user.panel.listing) == 12
            await user.press("escape")
        await user.press("tab", "end", "enter")
        assert len(user.panel.listing) == 2  # the infinite size counts as 0, like the first
        await user.press("escape", "tab", "enter")
        assert "Around line 32" in user.text
        assert len(user.panel.listing) == 11


async def test_the_label_the_normal_class_and_the_features_can_be_changed(faulty, cli):
    async with workbench(faulty) as user:
        await user.press("tab", "tab", "x")
        assert user.panel.flows.excluded == {"ttl"}
        await user.press("l", *"site", "enter")
        assert "none of them is normal" in user.text
        await user.press("n", "down", "down", "enter")
        assert user.panel.flows.classes.names == ("normal", "a")
        await user.check_command(cli)


async def test_a_file_without_labels(here, looks_right):
    (here / "plain.csv").write_text("a,b\n1,2\n3,4\n")
    async with workbench("plain.csv") as user:
        looks_right(user, "unlabelled")


async def test_a_bad_file_shows_its_error_and_leaves_the_open_one_alone(here, looks_right):
    (here / "empty.csv").touch()
    async with workbench() as user:
        await user.press("o", "e", "tab", "enter")
        for size in SIZES:
            await user.resize(*size)
            looks_right(user, "error")
        await user.press("escape")
        assert user.panel.dataset.source.paths == (sample_file(),)
        assert "along the file" in user.text


async def test_a_wrong_option_can_be_mended_where_it_failed(faulty):
    async with workbench(faulty, label="nope") as user:
        assert "there is no column 'nope'" in user.text
        await user.press("s", *"site", "enter")
        assert user.panel.flows.origin.label == "site"


async def test_the_picker_completes_walks_into_folders_and_takes_patterns(here, looks_right):
    (here / "logs").mkdir()
    for name in ("day-1.csv", "day-2.csv", "notes.txt"):
        (here / "logs" / name).write_text("a,label\n1,normal\n2,scan\n")
    async with workbench(empty=True) as user:
        await user.press("enter", "tab", "d", "tab")
        looks_right(user, "picker")
        await user.press("down", "down", "enter")
        assert "day-2.csv · 2 rows" in user.text
        await user.press("o")
        await user.type("logs/day*")
        await user.press("enter")
        assert "day-1.csv and 1 more · 4 rows" in user.text


async def test_the_attackers_subnet_in_unsw_is_named(shared):
    async with workbench(shared / UNSW) as user:
        await user.press("tab", "tab")
        assert "srcip=175.45.176.0/24" in user.text


async def test_a_wrong_label_is_listed_and_opens_its_flow(here, looks_right, cli):
    rows = [f"{n},{200 if n % 4 else 64},{'scan' if n % 4 else 'normal'}" for n in range(200)]
    rows[41] = "41,200,normal"
    (here / "wrong.csv").write_text("size,ttl,label\n" + "\n".join(rows) + "\n")
    async with workbench("wrong.csv") as user:
        await user.press("v")
        looks_right(user, "suspects")
        await user.check_command(cli)
        await user.press("enter")
        listing = user.panel.listing
        assert listing.flows.input_rows(listing.positions(slice(0, 1))).tolist() == [42]
