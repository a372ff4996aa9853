"""Keys that arrive in a burst, as they do over a slow link, act as if typed one at a time.

Textual sends each key to whatever has the focus when it arrives. So in `o` and then a path, the
path would reach the panel before the dialog has opened, and its letters would run as commands.

A terminal sends Escape and then a key just as it sends that key with Alt, so the two arrive as one.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from textual.app import App
from textual.events import Event, Key
from textual.widgets import Input

_BURST = 0.25
"""Seconds: keys further apart than this are not held, and no key is held for longer."""
_CALM_TURNS = 12
_DIGITS = dict(zip("¡™£¢∞§¶•ªº", "1234567890", strict=True))
"""Textual reads Escape and a digit as the sign that Option and that digit types on a Mac."""


class Keyboard:
    """Holds each key of a burst back until the one before has taken effect."""

    def __init__(self, app: App[None], expecting_change: Callable[[], bool]) -> None:
        self._app = app
        self._expecting_change = expecting_change
        self.held: deque[Event] = deque()
        self._last = -_BURST
        self._turn: asyncio.Task[None] | None = None

    def admits(self, event: Event) -> bool:
        """Whether to handle a key now. If not, it is posted to the app again in its turn."""
        if self.held and self.held[0] is event:
            self.held.popleft()
        elif self.held or time.monotonic() - self._last <= _BURST:
            self.held.append(event)
            if len(self.held) == 1:
                self._next_turn()
            return False
        self._last = time.monotonic()
        second = self._key_after_escape(event)
        if second:
            self.held.extendleft([Key(second, second), Key("escape", None)])
        self._next_turn()
        return not second

    def _key_after_escape(self, event: Event) -> str | None:
        """The second of two keys that arrived as one. In a field, `£` may well be meant."""
        if not isinstance(event, Key) or not event.character:
            return None
        second = event.character if event.key.startswith("alt+") else _DIGITS.get(event.character)
        if not second or not self._app.screen_stack or isinstance(self._app.focused, Input):
            return None
        return None if event.key in self._app.active_bindings else second

    def _next_turn(self) -> None:
        if self.held:
            self._turn = asyncio.create_task(self._release(self.held[0]))

    async def _release(self, event: Event) -> None:
        calm = 0
        deadline = time.monotonic() + _BURST
        while calm < _CALM_TURNS and time.monotonic() < deadline:
            await asyncio.sleep(0)
            calm = 0 if self._busy() else calm + 1
        self._app.post_message(event)

    def _busy(self) -> bool:
        if not self._app.screen_stack:
            return False
        screen = self._app.screen
        nodes = (screen.focused or screen).ancestors_with_self
        unready = screen.is_modal and not screen.is_mounted
        return unready or self._expecting_change() or any(n.message_queue_size for n in nodes)
