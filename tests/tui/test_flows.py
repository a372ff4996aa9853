import numpy as np
import pandas as pd
import pytest
from textual import events

from hettui.core.paths import sample_file
from hettui.tui import look
from hettui.tui.panels.flows.panel import FlowsPanel
from tests.tui.driving import SIZES, workbench

SAMPLE = pd.read_csv(sample_file())


async def enter(user, key, text):
    await user.press(key)
    await user.type(text)
    await user.press("enter")


async def open_rows(user, rows, marked):
    user.panel.show_flows(np.array(rows, int), "Some flows", np.array(marked, int))
    await user.until(lambda: isinstance(user.panel, FlowsPanel) and not user.panel.covered)
    await user.wait()


def rows_of(user):
    return user.panel.listing.frame()["row"].astype(int).tolist()


def cursor_row(user):
    return rows_of(user)[user.panel.table.cursor]


@pytest.mark.parametrize("size", SIZES)
async def test_the_panel_and_a_flows_detail(looks_right, size):
    async with workbench(size=size) as user:
        await user.press("5", "down")
        looks_right(user, "all")
        await user.press("enter")
        looks_right(user, "detail")


@pytest.mark.parametrize("theme", ["dark", "mono"])
async def test_marked_rows_a_fault_and_no_match(looks_right, theme):
    first = int(np.argmax(SAMPLE["label"] != "normal"))
    async with workbench(theme=theme) as user:
        await open_rows(user, range(first - 15, first + 16), [first])
        looks_right(user, f"marked-{theme}")
        await enter(user, "f", "proto=tcp dprot<1024")
        looks_right(user, f"fault-{theme}")
        await user.press("escape")
        await enter(user, "f", "dport=1 dport=2")
        looks_right(user, f"empty-{theme}")


async def test_the_command_gives_what_is_filtered_sorted_hidden_and_pinned(cli):
    async with workbench() as user:
        await user.press("5")
        await enter(user, "f", "proto=udp or label!=normal")
        await enter(user, "v", "src_bytes")
        await user.press(">", "p", "l", "-")
        kept = SAMPLE[(SAMPLE["proto"] == "udp") | (SAMPLE["label"] != "normal")]
        wanted = kept.sort_values("src_bytes", ascending=False, kind="stable").index + 1
        assert rows_of(user) == wanted.tolist()
        assert list(user.panel.listing.fields)[:4] == ["row", "class", "src_bytes", "src_ip"]
        await enter(user, "f", " row<900")
        await user.check_command(cli)
        await user.press("+", "I")
        assert "time" in user.panel.listing.fields
        await user.check_command(cli)


async def test_given_rows_open_on_the_first_mark_and_escape_goes_back(cli):
    async with workbench(where="proto=tcp") as user:
        before, tcp = user.panel, np.flatnonzero(SAMPLE["proto"] == "tcp") + 1
        await open_rows(user, [*range(100, 200), 900], [170, 171, 900])
        assert cursor_row(user) == tcp[170]
        assert f"● {tcp[170]:>4}" in user.text
        await user.press("m", "m")
        assert cursor_row(user) == tcp[900]
        await user.check_command(cli, ignoring=["narrowed"])
        await user.press("enter")
        assert f"Line  {tcp[900] + 1:,}" in user.text
        await user.check_command(cli, ignoring=["narrowed"])
        await user.press("escape", "escape")
        assert user.panel is before


async def test_a_faulty_filter_stays_open_with_the_cursor_on_the_fault():
    async with workbench() as user:
        await user.press("5")
        await enter(user, "f", "proto=tcp dprot<1024")
        assert "Did you mean dport?" in user.text
        assert (user.app.focused.cursor_position, user.panel.table.count) == (10, len(SAMPLE))
        await user.press("escape", "G")
        assert cursor_row(user) == len(SAMPLE)


async def test_the_panels_own_keys_are_plain_letters_in_the_prompt():
    async with workbench() as user:
        await user.press("5")
        await user.press(*"fsrc=ff::/8", "enter", wait=False)
        await user.wait()
        assert user.panel.flow_query.where == "src=ff::/8"


async def test_search_steps_through_the_matches_and_wraps():
    async with workbench() as user:
        await user.press("5")
        await enter(user, "/", "RDP")
        holds = SAMPLE[["service", "label"]].map(lambda cell: "rdp" in str(cell).lower())
        found = np.flatnonzero(holds.any(axis=1)) + 1
        assert cursor_row(user) == found[0]
        await user.press("n")
        assert cursor_row(user) == found[1]
        await user.press("N", "N")
        assert cursor_row(user) == found[-1]
        assert f" {found[-1]} " in user.text


async def test_a_match_out_of_sight_is_scrolled_to():
    async with workbench() as user:
        await user.press("5")
        assert "service" not in user.text
        await enter(user, "/", "ntp")
        assert user.panel.rows.column == "service"
        assert " ntp" in user.text
        await user.press("=")
        assert user.panel.flow_query.where == 'service="ntp"'
        await enter(user, "/", SAMPLE["dst_bytes"][SAMPLE["service"] == "ntp"].max())
        assert user.panel.rows.column.endswith("_bytes")


async def test_tab_completes_a_name_and_then_a_value():
    async with workbench() as user:
        await user.press("5", *"fsta", "tab", *"!=F", "tab", "enter")
        assert user.panel.flow_query.where == "state!=FIN"


async def test_a_key_right_after_a_choice_acts_on_what_was_chosen():
    async with workbench() as user:
        await user.press("5", "v")
        for key in [*"dur", "enter", "p"]:
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.wait()
        assert user.panel.flow_query.settings.pin == ("duration",)


async def test_keeping_a_cells_value_then_clearing_stays_on_the_flow():
    async with workbench() as user:
        await user.press("5", "pagedown", "l", "l", "l")
        row = cursor_row(user)
        await user.press("=")
        same = SAMPLE["src_ip"] == SAMPLE["src_ip"][row - 1]
        assert (rows_of(user), cursor_row(user)) == ((np.flatnonzero(same) + 1).tolist(), row)
        await user.press("x")
        assert (user.panel.table.count, cursor_row(user)) == (len(SAMPLE), row)
        await user.press("!")
        assert user.panel.table.count == (~same).sum()


@pytest.mark.parametrize("base", [2**53, 2**63 - 4, 2**64 - 4, -(2**63)])
async def test_64_bit_integers_are_shown_sorted_searched_copied_and_kept_exactly(tmp_path, base):
    ids = [base + 1, base + 3, "", base, base + 2]
    (tmp_path / "ids.csv").write_text("session,size\n" + "".join(f"{id},0.5\n" for id in ids))
    async with workbench(tmp_path / "ids.csv") as user:
        assert str(ids[0]) in user.text
        await user.press("5")
        assert all(str(id) in user.text for id in ids)
        await user.press("l", ">")
        assert rows_of(user) == [2, 5, 1, 4, 3]
        await enter(user, "/", base + 1)
        assert (cursor_row(user), len(user.panel.rows.found)) == (1, 1)
        await user.press("enter")
        assert str(base + 1) in user.text
        await user.press("escape", "=")
        assert (user.panel.flow_query.where, rows_of(user)) == (f"session={base + 1}", [1])
        await enter(user, "y", "csv")
        assert user.app.clipboard == f"row,session,size\n1,{base + 1},0.5\n"
        await user.press("x", "G", "!")
        assert rows_of(user) == [2, 5, 1, 4]


async def test_a_click_picks_a_cell():
    async with workbench() as user:
        await user.press("5")
        x = user.text.splitlines()[3].index("src_ip")
        await user.pilot.click(offset=(x, 6))
        await user.wait()
        assert (cursor_row(user), user.panel.rows.column) == (3, "src_ip")


async def test_export_holds_every_flow(tmp_path):
    async with workbench() as user:
        await user.press("5")
        await enter(user, "e", tmp_path / "all.csv")
    assert pd.read_csv(tmp_path / "all.csv")["dst_port"].equals(SAMPLE["dst_port"])


async def test_no_key_fails_on_odd_cells_no_rows_or_a_tiny_screen(tmp_path):
    cells = {"x[/bold] " * 9: ["\x1b[2J[red]", "攻撃" * 40], "not": [1, None], "row": [5, 6]}
    pd.DataFrame(cells).to_csv(tmp_path / "odd.csv", index=False)
    keys = [*"l=xl!xl=xp>I<Gg-----+", "pagedown", "enter", "escape"]
    async with workbench(tmp_path / "odd.csv") as user:
        await user.press("5")
        assert r"\x1b[2J[red]" in user.text
        await user.resize(20, 7)
        await user.press(*keys)
        await enter(user, "f", "row=9")
        await user.press(*"=!p>Gg-nm", "pagedown", "enter")
        assert user.panel.table.count == 0


async def test_from_opening_a_file_to_an_exported_report_by_keyboard(tmp_path, cli):
    page = tmp_path / "findings.html"
    async with workbench(empty=True) as user:
        await enter(user, "o", sample_file())
        await user.press("5")
        await enter(user, "f", "label!=normal")
        await enter(user, "e", tmp_path / "attacks.md")
        await enter(user, "w", page)
        assert "Wrote" in user.text
    attacks = int((SAMPLE["label"] != "normal").sum())
    assert (tmp_path / "attacks.md").read_text("utf-8").count("\n|") == attacks + 2
    assert page.read_text("utf-8") == cli("report", sample_file(), "--format=html").out


async def test_a_value_that_no_cell_holds_is_named_and_its_filter_stays_marked():
    async with workbench(where="service!=htpp") as user:
        assert "service is never 'htpp'. Did you mean http?" in user.text
        await user.press("5")
        await enter(user, "f", "state!=FINN")
        assert "state is never 'FINN'. Did you mean FIN?" in user.text
        assert "htpp'" not in user.text
        assert len(rows_of(user)) == len(SAMPLE)
        await user.press(">")
        assert f"{look.CAUTION} state!=FINN" in user.text
        assert "never" not in user.text
        await user.press("f", "backspace", "enter")
        assert "state!=FIN " in user.text
        assert f"{look.CAUTION} state" not in user.text
