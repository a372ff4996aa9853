"""Starting and leaving the workbench."""

import codecs
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hettui.api.options import LoadOptions
from hettui.core.errors import InputError, SettingError
from hettui.readers.io.files import STDIN
from hettui.tui.shell.app import Workbench
from hettui.tui.state.config import read_config
from hettui.tui.state.dataset import Source

_GRACE = 0.05
_SWITCH_INTERVAL = 0.001


def launch(paths: Sequence[Path], options: LoadOptions, theme: str | None) -> None:
    for path in paths:
        if path != STDIN and not os.path.lexists(path):
            raise InputError("does not exist", "Check the path", str(path))
    workbench = Workbench(Source(tuple(paths), options) if paths else None, read_config(), theme)
    if not sys.stderr.isatty():
        raise SettingError("The workbench needs a terminal. `hettui --help` lists the rest.")
    if STDIN in paths:
        _keep_standard_input()
    if not os.isatty(0):
        os.dup2(sys.stderr.fileno(), 0)  # keys come from the terminal that is drawn on
    if os.name == "posix":  # elsewhere, Textual reads keys with another driver
        _forgive_stray_bytes()
    sys.setswitchinterval(_SWITCH_INTERVAL)  # so that busy work hands over to a key press sooner
    workbench.run()
    for fault in workbench.faults:
        traceback.print_exception(fault)
    _leave(workbench)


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


def _leave(workbench: Workbench) -> None:
    """Give cancelled work a moment to remove its drafts, then end without waiting for threads."""
    deadline = time.monotonic() + _GRACE
    for job in workbench.jobs:
        job.thread.join(max(deadline - time.monotonic(), 0))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(workbench.return_code or 0)
