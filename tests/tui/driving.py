"""Use the workbench as a person would, without a terminal.

async def test_mapping(looks_right, cli):
    async with workbench(size=(120, 40)) as user:
        await user.press("3", "down")
        assert "Exploits" in user.text
        looks_right(user, "mapping")
        await user.check_command(cli)
"""

import asyncio
import json
import shlex
import sys
import time
from contextlib import asynccontextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from textual import events
from textual.keys import _character_to_key, key_to_character

from hettui.api.options import LoadOptions
from hettui.core.paths import sample_file
from hettui.tui.shell.app import Workbench
from hettui.tui.state.config import read_config
from hettui.tui.state.dataset import DataSource
from hettui.tui.widgets.paths import PathInput
from tests.views.rendering import render

SIZES = [(80, 24), (120, 40)]
_PATIENCE = 180


@asynccontextmanager
async def workbench(*paths, size=(80, 24), theme="dark", empty=False, wait=True, **options):
    """The workbench on `paths`, or on the sample, or with `empty` on nothing."""
    source = DataSource(tuple(map(Path, paths)) or (sample_file(),), LoadOptions(**options))
    streams = sys.stdout, sys.stderr  # a running app takes these over
    with mock.patch("hettui.tui.state.themes._speaks_utf8", return_value=True):
        app = Workbench(None if empty else source, read_config(), theme)
        async with app.run_test(size=size) as pilot:
            user = User(app, pilot, streams)
            await (user.wait() if wait else user.settle())
            yield user
    if app.faults:
        raise app.faults[0]


class User:
    def __init__(self, app, pilot, streams):
        self.app, self.pilot, self._streams = app, pilot, streams

    @property
    def panel(self):
        return self.app.navigator.panel

    @property
    def text(self):
        """The screen as plain lines."""
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    async def press(self, *keys, wait=True):
        """Press keys, and after each wait for all the work that it started."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            event = events.Key(name, key if len(key) == 1 else key_to_character(key))
            event.set_sender(self.app)
            self.app.post_message(event)
            await (self.wait() if wait else self.settle())

    async def type(self, text):
        """Put text in the focused input, in place of what is selected there."""
        self.app.post_message(events.Paste(str(text)))
        await self.wait()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.wait()

    async def settle(self):
        """Wait until every message has been handled and the screen is drawn."""
        calm = 0
        for _ in range(2000):
            while self.app.keyboard.held and self.app.is_running:
                await asyncio.sleep(0)  # a pause posts messages, for which a held key would wait
            await self.pilot.pause(0)
            nodes = [self.app, *self.app.screen.walk_children(with_self=True)]
            screen = self.app.screen
            busy = screen._layout_required or screen._callbacks or self.app.keyboard.held
            calm = 0 if busy or any(node.message_queue_size for node in nodes) else calm + 1
            if calm == 3:
                return

    async def wait(self):
        """Wait until all work is done and drawn."""
        await self.until(lambda: not self._working())

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while True:
            await self.settle()
            if self.app._exception or self.app.faults:
                raise self.app._exception or self.app.faults[0]
            if condition():
                return
            assert time.monotonic() < deadline, f"Still waiting at:\n{self.text}"
            await asyncio.sleep(0.02)

    async def check_command(self, cli, ignoring=()):
        """Run the command that the screen shows, and compare its JSON with the panel's view.

        `ignoring` names keys, at any depth, that differ from run to run, such as "seconds".
        """
        await self.press("c")
        words = shlex.split(self.app.screen.command.removeprefix("hettui sample | "))
        words = [sample_file() if word == "-" else word for word in words]
        await self.press("escape")
        with redirect_stdout(self._streams[0]), redirect_stderr(self._streams[1]):
            finished = cli(*words[1:], "--format", "json")
        assert finished.code == 0, finished.err

        def parsed(text):
            document = json.loads(text, object_hook=lambda d: d | dict.fromkeys(ignoring))
            return document | {"inputs": None}  # an export adds them

        given = parsed(finished.out)
        shown = parsed(render(self.panel.full_view(), "json"))
        assert given == shown, [(given.get(k), v) for k, v in shown.items() if given.get(k) != v]

    def _working(self):
        navigator = self.app.navigator
        listing = any(one.listing for one in self.app.screen.query(PathInput))
        return (
            listing
            or navigator.shown is not navigator.panel
            or any(p.jobs for p in navigator.panels)
        )
