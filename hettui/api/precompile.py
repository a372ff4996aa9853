"""Compiling the kernels ahead of their first use, by running the analyses on the sample."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from threading import Event, Thread

from hettui.core.paths import sample_file, state_dir
from hettui.core.progress import compiling
from hettui.version import VERSION


def compile_ahead() -> "subprocess.Popen[bytes] | None":
    """Start a child that fills numba's cache, unless one has finished for this install.

    A thread would hold the GIL against the screen. The caller ends the child when it leaves.
    """
    with suppress(OSError):
        if _stamp().read_text() == _install():
            return None
    return _child()


@contextmanager
def compiling_beside() -> Iterator[None]:
    """If the block has to compile, let the same child do the mapping and replay on another core."""
    over = Event()

    def help_out() -> None:
        while not over.wait(0.05):
            if compiling.is_set():
                with suppress(OSError), _child() as child:
                    over.wait()
                    child.terminate()

    helper = Thread(target=help_out)
    helper.start()
    try:
        yield
    finally:
        over.set()
        helper.join()


def _child() -> "subprocess.Popen[bytes]":
    nowhere = subprocess.DEVNULL
    # -P, or else a file in the user's folder could stand in for a module.
    words = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(words, stdin=nowhere, stdout=nowhere, stderr=nowhere)


def _stamp() -> Path:
    return state_dir() / "precompiled"


def _install() -> str:
    return f"{__file__} {VERSION} {version('numba')} {sys.version}"


def _compile() -> None:
    os.nice(19)
    from hettui.api import calls
    from hettui.api.detect import detect

    flows = calls.load(sample_file())
    for analysis in (calls.map, calls.replay, detect, calls.rare):
        analysis(flows)
    state_dir().mkdir(0o700, parents=True, exist_ok=True)
    _stamp().write_text(_install())


if __name__ == "__main__":
    _compile()
