"""The whole program in a pseudo-terminal: what is sent, what is imported, and how it ends."""

import base64
import re
import signal
import sys

import pytest

from hettui.core.paths import sample_file
from tests.tui.terminal import Terminal

HETTUI = [sys.executable, "-m", "hettui"]
_STYLES = re.compile(rb"\x1b\[([0-9;]*)m")
_WITH_A_PANEL = """
import time
from hettui.core.saving import saving
from pathlib import Path
from hettui.cli.main import main
from hettui.core.runners import thread_pool
from hettui.tui.shell import start
from hettui.tui.panels.pacing import Pacer

def write_for_ever(path, progress):
    with saving(Path(path)) as file:
        file.write(b"half")
        progress("Stuck", 0, 0)
        time.sleep(900)

class Probe(start.Panel):
    frames = 0

    def compose(self):
        yield start.Static()

    def draw(self, seconds):
        self.frames += 1
        self.query_one(start.Static).update(f"frame {self.frames}.")

    def compute(self):
        %s

import hettui.tui.shell.navigator
hettui.tui.shell.navigator.Welcome = Probe
main([])
"""


def with_a_panel(line):
    return [sys.executable, "-c", _WITH_A_PANEL % line]


def style_codes(sent):
    return {int(code or 0) for style in _STYLES.findall(sent) for code in style.split(b";")}


def test_the_first_frame_imports_nothing_heavy():
    with Terminal([sys.executable, "-X", "importtime", *HETTUI[1:]]) as terminal:
        terminal.wait_for("q quit")
    imported = set(re.findall(r"\| +(\w+)", terminal.sent.decode(errors="replace")))
    assert "textual" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "numba", "sklearn", "textual_plot"}


def test_a_bare_terminal_gets_ascii_without_colour_and_nothing_while_idle():
    bare = {"TERM": "screen", "COLORTERM": "", "LANG": "C", "NO_COLOR": "1"}
    with Terminal([*HETTUI, "--demo"], **bare) as terminal:
        terminal.wait_for("along the file")
        terminal.press(b"o\xe9")  # an accented letter in Latin-1, into a dialog with a cursor
        terminal.wait_for("complete")
        terminal.wait_for_quiet(1)
        terminal.press("\x03")
        assert terminal.wait_for_exit() == 0
    assert terminal.sent.isascii()
    assert 7 in style_codes(terminal.sent)
    assert style_codes(terminal.sent) <= {0, 1, 2, 4, 7, 39, 49}


def test_a_sixteen_colour_terminal_gets_its_own_colours():
    with Terminal(HETTUI, TERM="screen", COLORTERM="") as terminal:
        terminal.wait_for("q quit")
    codes = style_codes(terminal.sent)
    assert 94 in codes
    assert not codes & {38, 48, 40}


def test_standard_input_is_read_again_for_a_new_label_and_copy_is_osc_52():
    with sample_file().open() as data, Terminal([*HETTUI, "-"], stdin=data) as terminal:
        terminal.wait_for("along the file")
        terminal.press("lproto\r")
        terminal.wait_for("none of them is normal")
        terminal.press("cy")
        terminal.wait_for("clipboard")
    assert b"\x1b]52;c;" + base64.b64encode(b"hettui info - --label=proto") in terminal.sent


def test_quitting_does_not_wait_for_work_that_cannot_be_stopped():
    stuck = (
        "self.run(lambda p: p('Stuck', 0, 0) or thread_pool().submit(time.sleep, 900).result(), id)"
    )
    with Terminal(with_a_panel(stuck)) as terminal:
        terminal.wait_for("Stuck")
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
    assert b"\x1b[?1049l" in terminal.sent


def stuck_writing(path):
    return with_a_panel(f"self.run(lambda progress: write_for_ever({str(path)!r}, progress), id)")


@pytest.mark.parametrize("number", [None, signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_cleans_up_and_restores_the_terminal_as_quitting_does(tmp_path, number):
    (folder := tmp_path / "out").mkdir()
    with Terminal(stuck_writing(folder / "a.csv")) as terminal:
        terminal.wait_for("Stuck")
        assert list(folder.iterdir())
        assert not terminal.echoes()
        if number:
            terminal.process.send_signal(number)
        else:
            terminal.press("q")
        assert terminal.wait_for_exit() == (128 + number if number else 0)
        assert terminal.echoes()
    assert b"\x1b[?1049l" in terminal.sent
    assert not list(folder.iterdir())


def test_a_terminal_that_closes_without_a_signal_ends_the_workbench(tmp_path):
    (folder := tmp_path / "out").mkdir()
    with Terminal(stuck_writing(folder / "a.csv")) as terminal:
        terminal.wait_for("Stuck")
        terminal.hang_up()
        assert terminal.process.wait(60) == 128 + signal.SIGHUP
    assert not list(folder.iterdir())


_WITH_A_COMPILER = """
import subprocess, sys
import hettui.api.precompile
from hettui.cli.main import main

child = "import os, time; os.write(2, b'compiling'); time.sleep(900)"
hettui.api.precompile.compile_ahead = lambda: subprocess.Popen([sys.executable, "-c", child])
main([])
"""


def test_compiling_ahead_starts_after_the_first_frame_and_ends_with_the_workbench():
    with Terminal([sys.executable, "-c", _WITH_A_COMPILER]) as terminal:
        terminal.wait_for("compiling")
        assert b"quit" in terminal.sent.partition(b"compiling")[0]
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
        assert terminal.is_unused()


def test_a_frame_is_not_sent_until_the_terminal_has_shown_the_last():
    asked, answer = b"\x1b[6n", b"\x1b[1;1R"
    with Terminal(with_a_panel("Pacer(self, self.draw, rate=60).play()")) as terminal:
        for _ in range(3):
            before = terminal.sent.count(asked)
            while terminal.sent.count(asked) == before:
                assert terminal.read(60)
            terminal.press(answer)
        terminal.wait_for_quiet(0.7)
    frames = {int(number) for number in re.findall(rb"frame (\d+)\.", terminal.sent)}
    assert frames == set(range(1, terminal.sent.count(asked) + 1))


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["nowhere.csv"], 1, "nowhere.csv: does not exist"),
        (["--theme", "plaid"], 2, "theme must be one of"),
        (["--demo", "a.csv"], 2, "not both"),
        (["--demo"], 2, "needs a terminal"),
    ],
)
def test_what_cannot_start_says_why(cli, words, code, cause):
    finished = cli(*words)
    assert (finished.code, finished.err.count("\n")) == (code, 1)
    assert cause in finished.err
