"""No key crashes any panel, whatever state it is in."""

import pandas as pd
import pytest

import hettui
from hettui.tui.keys import active_keys
from hettui.tui.shell.navigator import Importing, _import
from hettui.tui.shell.tabs import TABS
from hettui.tui.state.jobs import Job
from tests.tui.driving import workbench

HOSTILE = "x[/bold]\x1b[31m"
TAB_KEYS = [tab.key for tab in TABS]


class Tour:
    """Presses every key of every tab, and of every view that a key leads to."""

    def __init__(self, user, wait=True):
        self.user, self.app, self.wait = user, user.app, wait
        self.tried, self.shown = set(), set()
        self.push_screen, self.app.push_screen = self.app.push_screen, self.show_once

    def show_once(self, dialog, *arguments):
        """Drawing dialogs would take most of the time, so each kind is drawn once."""
        if type(dialog) not in self.shown:
            self.shown.add(type(dialog))
            self.push_screen(dialog, *arguments)

    async def run(self):
        for key in TAB_KEYS:
            await self.press(key)
            await self.press_all()
        assert self.shown
        assert self.app.is_running

    async def press(self, key):
        await self.user.press(key, wait=self.wait)
        if isinstance(self.user.panel, Importing):
            await self.user.until(lambda: not isinstance(self.user.panel, Importing))

    async def press_all(self):
        panel, screen = self.user.panel, self.app.screen
        for widget in screen.focus_chain:
            screen.set_focus(widget if panel is self.user.panel else screen.focused)
            for node, binding, _ in reversed(active_keys(screen)):  # Enter may close the view
                if panel is self.user.panel and self.is_new(panel, node, binding.id):
                    screen.set_focus(widget)
                    await self.press(binding.key)
                    await self.come_back(panel)
        assert "\x1b" not in self.user.text

    async def come_back(self, panel):
        if panel in self.app.navigator.stack[:-1]:
            await self.press_all()
        if self.app.screen.is_modal or panel in self.app.navigator.stack[:-1]:
            await self.press("escape")

    def is_new(self, panel, node, name):
        if not name or name.startswith(("tab.", "app.quit", "app.back")):
            return False
        key = type(panel), node.id, name
        if name.startswith(("table.", "app.open", "app.theme")) and name != "table.open":
            key = type(node), name  # these do the same in every panel
        new = key not in self.tried
        self.tried.add(key)
        return new


@pytest.fixture
def flows():
    flows = pd.read_csv(hettui.sample_file()).iloc[::8]
    return flows.assign(label=flows.label.where(flows.label == "normal", HOSTILE + flows.label))


@pytest.fixture
def stall(monkeypatch):
    """Call it, and no work ever ends but the import of a panel."""
    run = Job._run

    def run_imports(job, work, ended):
        if getattr(work, "func", None) is _import:
            run(job, work, ended)

    return lambda: monkeypatch.setattr(Job, "_run", run_imports)


async def test_with_no_data():
    async with workbench(empty=True) as user:
        await Tour(user).run()


async def test_while_the_file_loads(stall):
    stall()
    async with workbench(wait=False) as user:
        await Tour(user, wait=False).run()
        assert user.app.dataset is None


async def test_while_each_panel_works(stall):
    async with workbench() as user:
        stall()
        await Tour(user, wait=False).run()


async def test_without_labels(flows, tmp_path):
    flows.drop(columns="label").to_csv(tmp_path / "flows.csv", index=False)
    async with workbench(tmp_path / "flows.csv") as user:
        await Tour(user).run()


async def test_with_hostile_names_after_shrinking(flows, tmp_path):
    flows.to_csv(tmp_path / "flows.csv", index=False)
    async with workbench(tmp_path / "flows.csv") as user:
        await user.press(*TAB_KEYS)
        await user.resize(20, 5)
        await Tour(user).run()
