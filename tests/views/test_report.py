import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.report.analysis import LeftOut
from hettui.engine.report.inputs import short_names
from hettui.views.chart import Bars, BarSeries, Strips
from hettui.views.formats.text_charts import chart_lines
from hettui.views.report import report_text
from tests.views.test_formats import STRUCTURE, Page, from_markdown

ODD = "<i>x</i>`|[a](b)"
DRAWING = {"section", "nav", "a", "h3", "figure", "figcaption", "svg", "text", "path"}
DRAWING |= {"g", "defs", "use"}


@pytest.fixture
def file(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)).round(3), columns=["a", "b", ODD])
    frame["label"] = ["normal"] * 200 + [ODD] * 30 + ["normal"] * 70
    frame.loc[200:229, ODD] += 9
    frame.to_csv(tmp_path / "<b>flows.csv", index=False)
    return tmp_path / "<b>flows.csv"


def test_the_page_stands_alone_and_holds_data_only_as_text(cli, file, tmp_path):
    assert cli("report", file, "-o", tmp_path / "out.html").code == 0
    written = (tmp_path / "out.html").read_text("utf-8")
    page = Page(written.partition("<main>")[2])
    assert page.tags <= STRUCTURE | DRAWING | {"footer"}
    assert written.count("<svg") == 5
    assert not re.search(r'src=|url\(|@import|href="[^#]', written)
    assert {ODD, hashlib.sha256(file.read_bytes()).hexdigest()} <= set(page.texts)


def test_markdown_has_the_same_sections_and_charts_in_text(cli, file):
    page = from_markdown(cli("report", file).out)
    assert page.tags <= STRUCTURE | {"h3", "pre", "code"}
    assert {"The dataset", "Anomaly types", "Settings", "Along the replay", ODD} <= set(page.texts)


def test_its_figures_are_those_of_the_separate_commands(cli, file):
    def run(*words):
        document = json.loads(cli(*words, file, "--format=json").out)
        shared = ("version", "cautions", "inputs")
        return {key: value for key, value in document.items() if key not in shared}

    report = run("report", "--eps=0.5", "--window=100", "--sigmas=3")
    assert report["audit"] == run("info")
    assert report["mapping"] == run("map", "--sigmas=3")
    assert report["replay"] == run("replay", "--eps=0.5", "--window=100")


def test_incidents_are_scored_against_a_baseline(cli, file, tmp_path):
    good = tmp_path / "good.csv"
    pd.read_csv(file)[:200].to_csv(good, index=False)
    words = file, "--baseline", good, "--false-alarms=0.01", "--format=json"
    report, alone = (json.loads(cli(command, *words).out) for command in ("report", "detect"))
    assert report["detect"]["baseline_flows"] == 200
    assert report["detect"]["incidents"] == alone["incidents"]

    named = hettui.report(file, baseline=good, false_alarms=0.01)
    assert named.detect.threshold == alone["threshold"]
    assert "--baseline=good.csv" in report_text(named, "html")
    unsaved = hettui.report(file, baseline=named.detect.baseline)
    assert "do not repeat the incidents" in report_text(unsaved, "html")
    assert cli("report", file, "--baseline", good, "-o", good, "--format=html").code != 0
    assert len(pd.read_csv(good)) == 200


def test_baseline_files_are_told_apart_and_summed(cli, file, tmp_path):
    for day in ("mon", "tue"):
        (tmp_path / "good" / day).mkdir(parents=True)
        shutil.copy(file, tmp_path / "good" / day / "flows.csv")
    report = json.loads(cli("report", file, "--baseline", tmp_path / "good", "--format=json").out)
    assert report["settings"]["baseline"] == ["mon/flows.csv", "tue/flows.csv"]
    summed = hashlib.sha256(file.read_bytes()).hexdigest()
    uses = [(one["use"], one["sha256"]) for one in report["inputs"]["files"]]
    assert uses == [("flows", summed), ("baseline", summed), ("baseline", summed)]


def test_a_baseline_file_beside_a_stream_is_not_overwritten(cli, file, tmp_path):
    good = shutil.copy(file, tmp_path / "good.md")
    done = cli("report", file, "--baseline", good, "--baseline", os.devnull, "-o", good)
    assert (done.code, "input" in done.err) == (1, True)
    with pytest.raises(hettui.InputError, match="input"):
        hettui.report(file, good, baseline=[good, os.devnull])
    assert good.read_bytes() == file.read_bytes()


def test_a_saved_baseline_of_other_columns_is_refused(cli, file, tmp_path):
    cli("detect", hettui.sample_file(), "--save-baseline", tmp_path / "other")
    done = cli("report", file, "--baseline", tmp_path / "other")
    assert (done.code, "the baseline has columns that these flows lack" in done.err) == (1, True)


def test_it_holds_the_incidents_of_detect(cli):
    words = hettui.sample_file(), "--budget=3", "--format=json"
    ours = json.loads(cli("report", *words).out)["detect"]["incidents"]
    assert len(ours) == 3
    assert ours == json.loads(cli("detect", *words).out)["incidents"]
    assert f"{ours[0]['flows']} flows" in cli("report", words[0]).out.partition("##")[0]


def test_the_options_that_it_lists_repeat_it(cli, file):
    first = cli("report", file, "--where", "a>-2 or b>0", "--exclude", "b", "--min-pts=4").out
    texts = from_markdown(first).texts
    options = shlex.split(texts[texts.index("Not the defaults:") + 1])
    assert len(options) == 3
    assert cli("report", file, *options).out == first


def test_parts_that_do_not_apply_say_why():
    result = hettui.report(pd.DataFrame({"a": np.arange(50) % 7, "b": np.arange(50) % 3}))
    assert isinstance(result.mapping, LeftOut)
    for format in ("html", "markdown"):
        written = report_text(result, format)
        assert "needs labels" in written
        assert "no file to sum" in written
        assert "Along the replay" in written


def test_the_python_call_writes_the_format_that_the_name_asks_for(file, tmp_path):
    result = hettui.report(file, tmp_path / "out.md", eps=2)
    assert result.replay.settings.eps == 2
    assert (tmp_path / "out.md").read_text("utf-8").startswith("# Report on")


def test_a_folders_report_is_titled_by_the_folder(tmp_path):
    (tmp_path / "logs").mkdir()
    for name in "ab":
        (tmp_path / f"logs/{name}.csv").write_text("x,y\n1,2\n3,5\n")
    assert report_text(hettui.report(tmp_path / "logs"), "markdown").startswith(
        "# Report on logs\n"
    )


def test_a_name_that_gives_no_format_is_refused(cli, file, tmp_path):
    ran = cli("report", file, "-o", tmp_path / "out.pdf")
    assert (ran.code, ".html" in ran.err, (tmp_path / "out.pdf").exists()) == (2, True, False)


def test_an_input_is_never_overwritten(cli, file):
    file = file.rename(file.with_suffix(".txt"))
    before = file.read_bytes()
    assert cli("report", file, "-o", file).code == 1
    assert file.read_bytes() == before


def test_a_file_that_grew_after_it_was_read_gets_no_checksum(file):
    flows = hettui.load(file)
    with file.open("a") as log:
        log.write("1,2,3,normal\n")
    assert "changed since" in hettui.report(flows).inputs.reason


@pytest.mark.parametrize("format", ["html", "markdown", "json"])
def test_it_shows_no_absolute_path(cli, file, tmp_path, monkeypatch, format):
    for folder in ("private/data", "work/good"):
        (tmp_path / folder).mkdir(parents=True)
    far = shutil.copy(file, tmp_path / "private/data/far.csv")
    with far.open("a") as log:
        log.write("1,2\n")  # a repair names its file
    monkeypatch.chdir(tmp_path / "work")
    Path("link.csv").symlink_to(shutil.copy(file, tmp_path / "private/target.csv"))
    Path("good/link.csv").symlink_to(file)
    profile = tmp_path / "private/mine.toml"
    profile.write_text('name = "mine"')
    words = "link.csv", far, "--baseline=good", "--profile", profile, "--format", format
    ran = cli("report", *words)
    assert ran.code == 0
    assert not re.search(f"{tmp_path.name}|private|target.csv", ran.out)
    assert all(name in ran.out for name in ["far.csv", "good/link.csv", "mine.toml"])


def test_files_of_one_name_are_told_apart_by_as_little_as_it_takes():
    paths = ["/u/me/mon/a.csv", "/u/me/tue/a.csv", "/u/me/b.csv", "../c.csv"]
    assert list(short_names(paths).values()) == ["mon/a.csv", "tue/a.csv", "b.csv", "../c.csv"]


def test_charts_are_drawn_to_scale():
    bars = Bars(
        "", "", ["a", "b"], [BarSeries("x", [10, 40], ["10", "40"], [20, 20], [False, True])]
    )
    assert chart_lines(bars)[1:] == [f"a {'░' * 10} 10", f"b {'█' * 40} 40"]
    strips = Strips("", "", ["a"], np.array([[0, 1, 50, 100.0]]), ["100"], (0, 4), "flow")
    assert chart_lines(strips)[0] == "a | ▁▄█| 100"


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize(("scheme", "dark"), [(1, False), (0, True)], ids=["light", "dark"])
def test_a_browser_draws_it_in_the_readers_colours(file, tmp_path, scheme, dark):
    image = pytest.importorskip("PIL.Image")
    hettui.report(file, tmp_path / "out.html")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync hide-scrollbars window-size=1000,1200"
    flags += f" blink-settings=preferredColorScheme={scheme} screenshot=out.png user-data-dir=user"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        (tmp_path / "out.html").as_uri(),
    ]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=120)
    pixels = np.asarray(image.open(tmp_path / "out.png").convert("RGB"), int)
    paper = pixels[0, 0]
    assert (paper.mean() < 64) == dark
    charted = pixels[..., 2] - pixels[..., 0] > 100
    assert charted.sum() > 10_000
    assert np.abs(pixels[charted].mean() - paper.mean()) > 100


def test_a_report_drops_the_hints_of_info_and_keeps_its_other_notes(cli):
    info, report = (cli(name, hettui.sample_file()).out for name in ("info", "report"))
    assert "--format csv lists every column." in info
    assert "lists every column" not in report
    assert "is a shortcut" in report
