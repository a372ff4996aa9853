"""Flow control for a slow link.

Output that the link cannot carry waits in buffers that a program cannot see. So each frame of an
animation ends by asking the terminal where its cursor is (a device status report), and the next is
drawn only once the answer is back.
"""

import time

from textual.driver import Driver

_WHERE_IS_THE_CURSOR = "\x1b[6n"
_FIRST_PATIENCE = 1.0
_PATIENCE = 10.0


class TerminalLink:
    """Whether the terminal has shown all that it was sent."""

    def __init__(self) -> None:
        self._asked_at: float | None = None
        self._answers = False

    @property
    def clear(self) -> bool:
        """A terminal that has never answered is given a frame a second."""
        patience = _PATIENCE if self._answers else _FIRST_PATIENCE
        return self._asked_at is None or time.monotonic() - self._asked_at > patience

    def ask(self, driver: Driver | None) -> None:
        """Send the question, after whatever has been drawn."""
        if driver and not driver.is_headless:
            self._asked_at = time.monotonic()
            driver.write(_WHERE_IS_THE_CURSOR)

    def answered(self) -> None:
        """Note that the terminal's answer has arrived."""
        self._asked_at = None
        self._answers = True
