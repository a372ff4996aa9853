"""The time from a key press to the last frame that it causes, in a new workbench."""

import asyncio
import time

from hettui.engine.models.settings import CompareSettings
from tests.tui.driving import workbench


class Text(str):
    """Typed into the focused field."""


PATH, OTHER_PATH = Text("{path}"), Text("{other}")
_POLL_SECONDS = 0.005
_QUICK_MODELS = CompareSettings(model=("forest",), trees=1, max_rows=100)
"""For the keys that only pass through the Models panel."""


def key_seconds(feature, path, other):
    return asyncio.run(_session(feature, path, other))


async def _session(feature, path, other):
    async with workbench(path, empty=PATH in feature.keys_before) as user:
        if not isinstance(feature.key_settings, CompareSettings):
            user.app.preferences.change(_QUICK_MODELS)
        if feature.key_settings:
            user.app.preferences.change(feature.key_settings)
        for step in feature.keys_before:
            if isinstance(step, Text):
                await user.type(step.format(path=path, other=other))
            else:
                await user.press(step)
        return sum([await _painted(user, key) for key in feature.keys])


async def _painted(user, key):
    frames = []
    user.app.post_display_hook = lambda: frames.append(time.perf_counter())
    start = time.perf_counter()
    await user.press(key, wait=False)
    # The driver's own wait keeps the interpreter busy, which would slow the work that is timed.
    while _working(user):
        await asyncio.sleep(_POLL_SECONDS)
        if not _working(user):
            await user.settle()
    assert user.app.screen is user.app.screen_stack[0], f"A dialog is open:\n{user.text}"
    assert user.panel.view(), f"There is no result after {key}:\n{user.text}"
    return frames[-1] - start


def _working(user):
    """A live log is never done, so it counts as done once it has caught up."""
    navigator, watcher = user.app.navigator, getattr(user.panel, "watcher", None)
    behind = watcher and watcher.rows < len(user.panel.flows)
    return (
        behind
        or navigator.shown is not navigator.panel
        or any(panel.jobs for panel in navigator.panels)
    )
