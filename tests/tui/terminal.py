"""A program in a pseudo-terminal, for what only a real terminal can show."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress

_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a]*\a)")
_TERMINAL_VARIABLES = ("LC_", "LANG", "NO_COLOR", "COLUMNS", "LINES", "PYTHONUTF8")
_USUAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
_PATIENCE = 120


class Terminal:
    """`with Terminal(words) as terminal:`. `sent` holds every byte that the program has written."""

    def __init__(self, words, *, size=(80, 24), stdin=None, **variables):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        kept = {k: v for k, v in os.environ.items() if not k.startswith(_TERMINAL_VARIABLES)}
        self.sent = b""
        self.process = subprocess.Popen(
            [str(word) for word in words],
            stdin=stdin or slave,
            stdout=slave,
            stderr=slave,
            env=kept | _USUAL | variables,
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # with any child that compiles ahead
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        """Close the terminal. It controls no session, so no SIGHUP is sent."""
        if self._master is not None:
            os.close(self._master)
        self._master = None

    def is_unused(self):
        """Whether every process that had the terminal open has ended."""
        poll = select.poll()
        poll.register(self._master, select.POLLHUP)
        return bool(poll.poll(0))

    def echoes(self):
        return bool(termios.tcgetattr(self._master)[3] & termios.ECHO)

    def press(self, keys):
        os.write(self._master, keys if isinstance(keys, bytes) else keys.encode())

    def read(self, seconds):
        """What arrives next, or nothing if that long passes or the program ends."""
        try:
            ready = select.select([self._master], [], [], seconds)[0]
            data = os.read(self._master, 1 << 16) if ready else b""
        except OSError:
            data = b""
        self.sent += data
        return data

    def wait_for(self, text):
        """Read until this text is written."""
        start, deadline = len(self.sent), time.monotonic() + _PATIENCE
        while text.encode() not in _SEQUENCE.sub(b"", self.sent[start:]):
            gone = not self.read(0.1) and self.process.poll() is not None
            assert not gone, _SEQUENCE.sub(b"", self.sent[-4000:])
            assert time.monotonic() < deadline, _SEQUENCE.sub(b"", self.sent[-4000:])

    def wait_for_quiet(self, seconds=0.5):
        """Read until nothing has been written for this long."""
        deadline = time.monotonic() + _PATIENCE
        while self.read(seconds):
            assert time.monotonic() < deadline, "The screen never stops sending."

    def wait_for_exit(self):
        while self.read(_PATIENCE):
            pass
        return self.process.wait(_PATIENCE)
