"""A whole hunt in a real Zeek folder, in a terminal of 80 by 24."""

import sys

from tests.tui.terminal import Terminal

DOWN = "\x1b[B"
ESCAPE = "\x1b"
BEACON = "73.54.23.243"
NOTE = "calls home [/b] <i>"


def do(terminal, keys, expected):
    terminal.press(keys)
    terminal.wait_for(expected)
    terminal.wait_for_quiet(0.2)


def test_a_hunt_ends_in_a_report_after_a_restart(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = sys.executable, "-m", "hettui", shared / "data/hunts/server_3days"
    with Terminal(words) as terminal:
        terminal.wait_for("105,919 rows")
        do(terminal, "6", "connections flagged")
        do(terminal, "/", "Find incidents")
        do(terminal, "behaviour=beacon dport=80\r", "found by")
        do(terminal, "h", f"{BEACON}, external")
        do(terminal, "\t", "Services")
        do(terminal, "f", "of 950")
        do(terminal, "\r", "1 http record, below the cells")
        do(terminal, "G", "Atari 7800")
        do(terminal, ESCAPE, "of 950")
        do(terminal, ESCAPE, "Services")
        do(terminal, ESCAPE, "found by")
        do(terminal, "t", "Verdict on")
        do(terminal, "\r", "A note?")
        do(terminal, f"{NOTE}\r", f"true: {NOTE}")
        do(terminal, "/", "Find incidents")
        do(terminal, "behaviour=port scan\r", "found by behaviour=port scan")
        do(terminal, "gn", "how widely")
        do(terminal, "all from\r", "Why is it harmless")
        do(terminal, "a survey\r", "safelist.txt")
        do(terminal, "\r", "flows safelisted")
        do(terminal, "/", "Find incidents")
        do(terminal, " \r", "listed)")
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
    rule = (tmp_path / "safelist.txt").read_text().splitlines()[-1]
    scanner = rule.removeprefix("src=").removesuffix("  # a survey")
    with Terminal(words) as terminal:
        terminal.wait_for("105,919 rows")
        do(terminal, "6", f"true: {NOTE}")
        assert scanner.encode() not in terminal.sent.partition(b"flagged")[2]
        do(terminal, "w", "Write a report")
        do(terminal, "\r", "Wrote")
    page = (tmp_path / "report.html").read_text()
    incidents, _, _ = page.partition('<section id="audit"')
    assert f"{BEACON} called 64.225.56.201:80 every" in incidents
    assert "calls home [/b] &lt;i&gt;" in incidents
    assert f"src={scanner}" in incidents
    assert f"{scanner} tried" not in page
