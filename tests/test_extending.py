"""The additions that docs/extending.md shows work in a copy of the package."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import hettui

ROOT = Path(__file__).parent.parent
MANUAL = (ROOT / "docs/extending.md").read_text()
NEW_FILE = re.compile(r"^```py\n# (\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ADDITION = re.compile(r"^# (\S+), (.*)\n((?:\+.*\n)+)", re.MULTILINE)
SAMPLE = hettui.sample_file()
BUSIEST = pd.read_csv(SAMPLE)["src_ip"].value_counts()

IN_THE_WORKBENCH = """
import asyncio
from tests.tui.driving import workbench

async def screens():
    async with workbench(size=(90, 24)) as user:
        await user.press("K")
        seen = [user.text]
        await user.press("s", "tab")
        await user.type(2)
        await user.press("enter")
        seen += [user.text, user.panel.command(), len(user.panel.view().flat)]
        await user.press(">")
        return [*seen, user.text]

print(json.dumps(asyncio.run(screens())))
"""


def place_of(where, text):
    """The offset that the manual's words point to."""
    if where == "at the end":
        return len(text)
    if where == "among the imports":
        return text.index("\nfrom hettui") + 1
    return re.search(rf"(?m)^{where.removeprefix('in ')}\b.*[(\[{{]\n(    .*\n)+", text).end()


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Run Python where `hettui` is the extended copy."""
    copy = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "hettui", copy / "hettui")
    for folder in ("themes", "sample_data", "tests"):
        (copy / folder).symlink_to(ROOT / folder)
    for path, code in NEW_FILE.findall(MANUAL):
        (copy / path).write_text(code)
    for path, where, lines in ADDITION.findall(MANUAL):
        text = (copy / path).read_text()
        at = place_of(where, text)
        (copy / path).write_text(text[:at] + re.sub(r"(?m)^\+", "", lines) + text[at:])

    def run(*words, code=0):
        done = subprocess.run(
            [sys.executable, *map(str, words)], cwd=copy, capture_output=True, text=True
        )
        assert done.returncode == code, done.stderr
        return done.stderr if code else done.stdout

    return run


def test_an_analysis_gets_its_command(python, tmp_path):
    assert "List the busiest sources." in python("-m", "hettui", "--help")
    assert "How many to list. [default: 10]" in python("-m", "hettui", "talkers", "--help")
    python("-m", "hettui", "talkers", SAMPLE, "--top", 1, "-o", tmp_path / "top.json")
    listed = json.loads((tmp_path / "top.json").read_text())["talkers"]
    assert listed == [{"src_ip": BUSIEST.index[0], "flows": BUSIEST.iloc[0]}]
    refusal = python("-m", "hettui", "talkers", SAMPLE, "--top", 0, code=2)
    assert refusal == "hettui: top must be a whole number, at least 1, not 0.\n"


def test_an_analysis_gets_its_python_call(python):
    call = "hettui.talkers(hettui.sample_file(), by='proto', where='proto=udp')"
    said = python("-c", f"import hettui; help(hettui.talkers); print({call}.values.tolist())")
    assert "top=10: How many to list." in said
    assert said.endswith(f"[['udp', {(pd.read_csv(SAMPLE).proto == 'udp').sum()}]]\n")


def test_a_panel_shows_the_view_and_follows_its_settings(python):
    screens = python("-c", f"import json{IN_THE_WORKBENCH}")
    first, second, command, rows, sorted_ = json.loads(screens)
    assert first.splitlines()[0].endswith("0:Eval K:Talkers")
    assert re.search(rf"{BUSIEST.index[0]} +{BUSIEST.iloc[0]}\n", first)
    assert f"Flows listed  {BUSIEST.iloc[:2].sum():,}" in second
    assert (command[0], command[2:], rows) == ("talkers", ["--top=2"], 2)
    assert re.search(r"src_ip[▲▼]", sorted_)


def test_a_reader_gives_the_same_flows_as_the_csv(python, cli, tmp_path):
    frame = pd.read_csv(SAMPLE, dtype=str, keep_default_na=False)
    lines = ["\t".join(map(":".join, row.items())) for row in frame.to_dict("records")]
    (tmp_path / "firewall.log").write_text("\n".join([*lines, "restarted\n"]))
    words = ("-m", "hettui", "info", tmp_path / "firewall.log", "--format", "json")
    audit = json.loads(python(*words))
    assert (audit["format"], audit["rows"]) == ("LTSV", len(frame))
    assert ("unreadable row, left out", len(frame) + 1) in [
        (repair["kind"], repair["line"]) for repair in audit["repairs"]
    ]
    mapped = python("-m", "hettui", "map", tmp_path / "firewall.log", "--format", "csv")
    assert mapped == cli("map", SAMPLE, "--format", "csv").out


def test_a_behaviour_gives_incidents(python, tmp_path):
    frame = pd.read_csv(SAMPLE)
    frame.loc[frame["label"] == "Backdoor", "dst_port"] = 23
    frame.to_csv(tmp_path / "telnet.csv", index=False)
    found = json.loads(
        python("-m", "hettui", "detect", tmp_path / "telnet.csv", "--format", "json")
    )
    [telnet] = [one for one in found["incidents"] if one["behaviour"] == "telnet"]
    assert (telnet["severity"], telnet["flows"]) == ("medium", 24)
    assert telnet["summary"].startswith("203.0.113.66 used Telnet to reach 10.0.0.3:23")
