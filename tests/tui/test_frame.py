"""What every panel relies on: work off the thread, its states, settings and drill-down."""

import asyncio
import threading
from dataclasses import dataclass

import pytest
from textual import events
from textual.widgets import Static

from hettui.core.errors import InputError
from hettui.core.paths import sample_file
from hettui.core.settings import Settings, setting
from hettui.tui.panels.base import Panel
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.shell.tabs import TABS
from hettui.tui.state.dataset import DataSource
from tests.tui.driving import SIZES, workbench


@dataclass(frozen=True)
class ToySettings(Settings):
    SECTION = "toy"

    size: int = setting(3, "How many.", least=1)
    loud: bool = setting(False, "Whether to shout.")


class Toy(Panel):
    SETTINGS = (ToySettings,)

    def __init__(self, work=lambda settings, progress: f"size is {settings.size}"):
        super().__init__("Toy")
        self.work, self.shown = work, []

    def compose(self):
        yield SettingsBar(ToySettings)
        yield Static(id="out")

    def compute(self):
        settings = self.settings(ToySettings)
        self.run(lambda progress: self.work(settings, progress), self.draw)

    def draw(self, text):
        self.shown.append(text)
        self.query_one("#out").update(text)


async def put(user, panel, tab=0):
    user.app.navigator.stacks[TABS[tab]] = [panel]
    await user.press(str(tab + 1), wait=False)
    return panel


def endless(settings, progress):
    while True:
        progress("Counting sheep", 1, 4)
        threading.Event().wait(0.005)


async def test_a_late_result_never_replaces_a_newer_one():
    release = threading.Event()

    def work(settings, progress):
        if settings.size == 3:
            release.wait()
        return f"size is {settings.size}"

    async with workbench(empty=True) as user:
        toy = await put(user, Toy(work))
        late = toy.jobs["main"]
        toy.change_settings(ToySettings(size=4))
        await user.wait()
        release.set()
        await user.until(lambda: not late.thread.is_alive())
        await user.settle()
        assert toy.shown == ["size is 4"]


async def test_work_shows_progress_and_can_be_cancelled_and_run_again(looks_right):
    async with workbench(empty=True) as user:
        toy = await put(user, Toy(endless))
        job = toy.jobs["main"]
        await user.until(lambda: "25%" in user.text and user.text.count("esc cancel") == 2)
        looks_right(user, "working")
        await user.press("escape")
        await user.until(lambda: not job.thread.is_alive())
        assert "Cancelled" in user.text
        toy.work = lambda *_: "done at last"
        await user.press("R")
        assert "done at last" in user.text


async def test_an_error_is_shown_as_text_and_a_new_setting_recovers_from_it():
    def work(settings, progress):
        if settings.size == 3:
            raise InputError("x[/bold] \x1b[2J is odd")
        return "all well"

    async with workbench(empty=True) as user:
        await put(user, Toy(work))
        await user.wait()
        assert r"x[/bold] \x1b[2J is odd." in user.text
        await user.press("s", "5", "enter")
        assert "all well" in user.text
        assert "is odd" not in user.text


async def test_a_bug_in_the_work_does_not_end_the_session():
    async with workbench(empty=True) as user:
        toy = await put(user, Toy(lambda *_: 1 / 0))
        for job in list(toy.jobs.values()):
            job.thread.join()
        await user.settle()
        assert "A bug in hettui" in user.text
        assert isinstance(user.app.faults.pop(), ZeroDivisionError)


async def test_a_hidden_panel_computes_only_when_it_is_visited():
    async with workbench(empty=True) as user:
        first = await put(user, Toy())
        await user.wait()
        second = await put(user, Toy(), tab=1)
        await user.press("s", "7", "enter", "s", "8", "enter")
        assert second.shown[-1] == "size is 8"
        assert first.shown == ["size is 3"]
        await user.press("1", "2", "1")
        assert first.shown == ["size is 3", "size is 8"]
        assert "size 8" in user.text


async def test_a_bad_setting_is_refused_in_the_bar_and_in_the_form(looks_right):
    async with workbench(empty=True) as user:
        toy = await put(user, Toy())
        await user.press("s", "0", "enter")
        assert "size must be a whole number, at least 1, not 0." in user.text
        await user.press("escape", "S", "x", "enter")
        looks_right(user, "form")
        assert toy.settings(ToySettings) == ToySettings()
        await user.press("ctrl+r", "down", "space", "enter")
        assert toy.settings(ToySettings) == ToySettings(loud=True)
        assert "--loud" in user.text


async def test_panels_share_a_result():
    calls = []

    def analysis(flows, settings, progress):
        calls.append(settings)
        return f"{len(flows)} rows"

    class Sharing(Toy):
        def compute(self):
            self.analyse(analysis, self.settings(ToySettings), self.draw)

    async with workbench() as user:
        panels = [await put(user, Sharing(), tab) for tab in (1, 2)]
        await user.wait()
        assert panels[0].shown == panels[1].shown != []
        assert calls == [ToySettings()]


async def test_escape_from_a_pushed_view_stops_its_work():
    async with workbench(empty=True) as user:
        toy = await put(user, Toy())
        toy.push(deeper := Toy(endless))
        await user.until(lambda: deeper.jobs)
        job = deeper.jobs["main"]
        assert "Data › Toy" in user.text
        await user.press("escape")
        assert user.panel is toy
        assert job.cancelled


async def test_keys_in_a_burst_reach_the_dialog_that_the_first_one_opens():
    async with workbench(empty=True) as user:
        for letter in "oq2s":
            user.app.post_message(events.Key(letter, letter))
        await user.wait()
        assert "q2s" in user.text
        assert user.app.navigator.tab is TABS[0]


@pytest.mark.parametrize(("sent", "tab"), [(("pound_sign", "£"), 2), (("alt+z", "z"), 4)])
async def test_escape_and_a_key_that_arrive_as_one_act_as_two(sent, tab):
    async with workbench() as user:
        await user.press("5", "enter")
        user.app.post_message(events.Key(*sent))
        await user.wait()
        assert len(user.app.navigator.stacks[TABS[4]]) == 1
        assert user.app.navigator.tab is TABS[tab]


async def test_a_sign_that_could_be_escape_and_a_digit_is_still_typed_into_a_field():
    async with workbench() as user:
        await user.press("5", "f", "£")
        assert "Filter £" in user.text


class SlowToMount(Toy):
    HELP = "All about the toy."

    async def on_mount(self):
        await asyncio.sleep(0.05)


@pytest.mark.parametrize(
    ("action", "shown"),
    [
        ("do('palette')", "Change the settings"),
        ("do('help')", "All about the toy."),
        ("all_settings", "How many."),
        ("do('settings')", "size is 3"),
    ],
)
async def test_a_key_waits_for_the_panel_that_is_being_mounted(action, shown):
    async with workbench(empty=True) as user:
        user.panel.push(SlowToMount())
        await user.app.run_action(action)
        await user.until(lambda: shown in user.text)


async def test_a_dialog_that_outlives_its_dataset_changes_nothing_and_says_so():
    async with workbench(empty=True) as user:
        toy = await put(user, Toy())
        await user.press("S", "7")
        user.app.open(DataSource((sample_file(),)))
        await user.until(lambda: user.app.dataset)
        await user.press("enter")
        assert "Nothing was done" in user.text
        assert user.app.preferences.settings(ToySettings) == ToySettings()
        toy.run(lambda _: "late", toy.draw)
        toy.push(Toy())
        toy.show_filter("proto=tcp")
        assert (toy.jobs, len(user.app.navigator.stack)) == ({}, 1)


async def test_a_command_of_a_panel_that_has_gone_is_passed_over():
    async with workbench() as user:
        await user.press(":")
        await user.type("label col")
        user.app.adopt(user.app.dataset)
        await user.wait()
        await user.press("enter")
        assert not user.app.screen.is_modal


async def test_a_file_is_read_even_if_its_tab_is_left_at_once():
    async with workbench(empty=True) as user:
        user.app.open(DataSource((sample_file(),)))
        user.app.navigator.visit(TABS[4])
        await user.until(lambda: "No filter" in user.text)


async def test_work_that_is_cancelled_by_quitting_is_no_fault():
    def endless(progress):
        while True:
            progress("Working", 0, 0)

    async with workbench(empty=True) as user:
        user.panel.run(endless, print)
        user.app.cancel_jobs()
        await user.until(lambda: not user.app.jobs)
        assert not user.app.faults


async def test_the_tabs_fit_eighty_columns():
    async with workbench(empty=True) as user:
        assert user.text.splitlines()[0] == (
            "1:Data 2:Assoc 3:Map 4:Replay 5:Flows 6:Incid 7:Overlap 8:Rare 9:Models 0:Eval"
        )


async def test_with_nothing_open(looks_right):
    async with workbench(empty=True) as user:
        for size in SIZES:
            await user.resize(*size)
            await user.press("1")
            looks_right(user, "welcome")
            await user.press("3")
            looks_right(user, "unopened")


async def test_the_palette_runs_a_command_and_help_lists_the_keys(looks_right):
    async with workbench() as user:
        await user.press("?")
        looks_right(user, "help")
        await user.press("escape", ":")
        looks_right(user, "palette")
        await user.type("label col")
        await user.press("enter")
        assert "The label column" in user.text
