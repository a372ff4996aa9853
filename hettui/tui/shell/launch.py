"""Starting and leaving the workbench."""

import codecs
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import NoReturn

from hettui.api.options import LoadOptions
from hettui.core.errors import InputError, SettingError
from hettui.core.interrupts import STOP_SIGNALS
from hettui.core.scratch import remove_own_scratch
from hettui.readers.io.files import STDIN
from hettui.tui.shell.app import Workbench
from hettui.tui.state.config import read_config
from hettui.tui.state.dataset import DataSource

_GRACE = 0.05
_LOOK_INTERVAL = 0.2
_LOOKS_BEFORE_FORCE = 25
_SWITCH_INTERVAL = 0.001


def launch(paths: Sequence[Path], options: LoadOptions, theme: str | None) -> None:
    """Run the workbench on these paths, and end the process when it quits."""
    for path in paths:
        if path != STDIN and not os.path.lexists(path):
            raise InputError("does not exist", "Check the path", str(path))
    source = DataSource(tuple(paths), options) if paths else None
    if source and source.is_study and options.arguments():
        raise SettingError("A study has its own loading options. Open it without any.")
    workbench = Workbench(source, read_config(), theme)
    if not sys.stderr.isatty():
        raise SettingError("The workbench needs a terminal. `hettui --help` lists the rest.")
    if STDIN in paths:
        _keep_standard_input()
    if not os.isatty(0):
        os.dup2(sys.stderr.fileno(), 0)  # keys come from the terminal that is drawn on
    if os.name == "posix":  # elsewhere, Textual reads keys with another driver
        _forgive_stray_bytes()
    sys.setswitchinterval(_SWITCH_INTERVAL)  # so that busy work hands over to a key press sooner
    supervisor = _Supervisor(workbench)
    supervisor.start()
    workbench.run()
    with suppress(OSError):
        for fault in workbench.faults:
            traceback.print_exception(fault)
        sys.stdout.flush()
        sys.stderr.flush()
    supervisor.leave()


class _Supervisor(threading.Thread):
    """Compiles ahead, quits on a signal, and leaves by itself if the terminal is gone or stalled.

    On a closed terminal, Textual reads nothing in an endless loop and blocks once it has written.
    """

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(daemon=True)
        self._workbench = workbench
        self._signals: list[int] = []
        self._compiler: Popen[bytes] | None = None
        self._leaving = threading.Lock()
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda number, _: self._signals.append(number))

    def run(self) -> None:
        looks_left = _LOOKS_BEFORE_FORCE
        compile_later = True
        while _has_terminal() and looks_left:
            if self._signals:
                self._workbench.call_later(self._workbench.run_action, "quit")
                looks_left -= 1
            elif compile_later and self._workbench.drawn:
                compile_later = False
                self._compile_ahead()
            time.sleep(_LOOK_INTERVAL)
        self.leave()

    def leave(self) -> NoReturn:
        """Give cancelled work a moment to unwind, clean up, and end without waiting for threads."""
        self._leaving.acquire()
        workbench = self._workbench
        workbench.cancel_jobs()
        if self._compiler:
            self._compiler.terminate()
        deadline = time.monotonic() + _GRACE
        for job in workbench.jobs:
            if job.thread.is_alive():
                job.thread.join(max(deadline - time.monotonic(), 0))
        remove_own_scratch()
        if not _has_terminal():
            self._signals.append(signal.SIGHUP)
        os._exit(128 + self._signals[0] if self._signals else workbench.return_code or 0)

    def _compile_ahead(self) -> None:
        from hettui.api.precompile import compile_ahead

        with self._leaving, suppress(OSError):  # without it, each kernel compiles on first use
            self._compiler = compile_ahead()


def _has_terminal() -> bool:
    return os.isatty(0) and os.isatty(2)


def _keep_standard_input() -> None:
    """Move it to a nameless file, which can be read again when the loading options change."""
    print("hettui: reading standard input", file=sys.stderr)
    kept = tempfile.TemporaryFile("w+")  # noqa: SIM115
    shutil.copyfileobj(sys.stdin.buffer, kept.buffer)
    sys.stdin = kept


def _forgive_stray_bytes() -> None:
    """Textual reads keys as strict UTF-8, so one Latin-1 letter would end the session."""
    from textual.drivers import linux_driver

    decoder = partial(codecs.getincrementaldecoder("utf-8"), "replace")
    vars(linux_driver)["getincrementaldecoder"] = lambda _: decoder
