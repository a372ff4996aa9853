"""`hettui run`: the same numbers elsewhere, and what a stranger's study cannot do."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

import hettui
from hettui.api.study.file import Study
from hettui.api.study.inputs import StudyInputs
from hettui.api.study.settings import study_file
from hettui.cli.registry import COMMANDS
from hettui.cli.study.plan import Planner
from hettui.cli.study.recording import groups_of
from hettui.views import study as study_views

FLOWS = "data/flows.csv"
FOREST = ["--model", "forest", "--trees", 3]
STEPS = {
    "info": [FLOWS, "--suspects", "suspects.csv"],
    "flows": [FLOWS, "--where", "dst!=@bad.txt"],
    "host": [FLOWS, "--address", "10.0.1.16"],
    "map": [FLOWS, "--exclude", "ttl"],
    "explain": [FLOWS, "--attack", "Worm"],
    "firmness": [FLOWS, "--where", "proto=udp or label=Worm"],
    "compare-mappings": [FLOWS, "data/other.csv"],
    "replay": [FLOWS, "--eps", 1.5, "--slide", 200],
    "sweep": [FLOWS, "--eps", 1, "--eps", 2, "--slide", 200],
    "detect": [FLOWS, "--baseline", "data/other.csv", "--scores", "scores.csv"],
    "evaluate": [FLOWS, "--detector", "scores.csv", "--detector", "pca"],
    "overlap": [FLOWS],
    "rare": [FLOWS, "--top", 3],
    "train": [FLOWS, *FOREST, "--save", "forest.model"],
    "predict": ["data/other.csv", "--load", "forest.model"],
    "compare": [FLOWS, *FOREST, "--test", "data/other.csv"],
    "transfer": [FLOWS, "data/other.csv", *FOREST, "--no-remedies"],
    "report": [FLOWS],
}


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures take most of a small study's time, and the sample's study draws them."""
    monkeypatch.setattr(study_views, "figure_files", lambda *_: {})
    monkeypatch.setattr("hettui.views.figures.inline_svg", lambda *_: ("", ""))


def write(*lines, command="overlap", data=FLOWS):
    step = ["[[steps]]", f"command = '{command}'", f"data = '{data}'", *lines]
    Path("study.toml").write_text("\n".join(["version = 1", *step]))


def numbers(text):
    names = dict.fromkeys(["seconds", "inputs", "detector", "settings"])
    return json.loads(text, object_hook=lambda one: one | names)


def test_every_analysis_is_a_step_that_gives_a_co_author_the_same(
    home, cli, tmp_path, monkeypatch, no_drawing
):
    analyses = [name for name, one in COMMANDS.items() if groups_of(one.function)]
    cli("sample", "--seed", 1, "-o", "data/other.csv")
    Path("bad.txt").write_text("10.0.0.2\n")
    direct = {}
    for name in sorted(analyses, key=list(STEPS).index):
        done = cli(name, *STEPS[name], "--study", "study.toml", "--format", "json")
        assert done.code == 0, done.err
        direct[name] = done.out
    theirs = tmp_path / "co-author"
    shutil.copytree(home, theirs, ignore=shutil.ignore_patterns("*.model", "s*.csv"))
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(home)
    result = hettui.run(theirs / "study.toml", "results")
    assert result.tally == f"{len(analyses)} done"
    page = result.report.read_text()
    assert str(tmp_path) not in page
    for name, folder in zip(direct, result.steps["folder"], strict=True):
        assert f'<section id="{folder}">' in page
        if name != "report":
            again = Path("results", folder, "result.json").read_text()
            assert str(tmp_path) not in again
            assert json.loads(again)["inputs"][0]["file"].startswith("data/")
            mine = numbers(direct[name].replace("@bad.txt", '@\\"bad.txt\\"'))
            written = next(one for one in result.steps["folder"] if one.endswith("detect"))
            assert numbers(again.replace(f"{written}/", "")) == mine, name


def test_the_samples_study(tmp_path, cli):
    done = cli("run", "sample", "-o", tmp_path)
    assert done.code == 0, done.err
    assert "checksum" not in done.err
    attacks = json.loads((tmp_path / "02-map/result.json").read_text())["attacks"]
    assert len({one["type"] for one in attacks}) == 7
    assert {path.suffix for path in tmp_path.glob("02-map/*")} == {".json", ".csv", ".tex", ".pdf"}
    assert (tmp_path / "05-train/forest.model").is_file()
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_version_1_opens(tmp_path, no_drawing):
    result = hettui.run(Path(__file__).with_name("version_1") / "study.toml", tmp_path)
    assert result.tally == "3 done"
    assert result.inputs["recorded"].all()
    overlap = json.loads((tmp_path / "01-overlap/result.json").read_text())
    assert (overlap["rows"], overlap["distinct_rows"]) == (60, 30)


def test_changed_missing_and_new_files_are_all_named_before_any_work(home, cli):
    for name in ("a.csv", "b.csv"):
        shutil.copy(FLOWS, f"data/{name}")
    cli("overlap", "data", "--study", "study.toml")
    before = Path("data/a.csv").stat()
    Path("data/a.csv").write_text(Path(FLOWS).read_text().replace("dns", "DNS", 1))
    os.utime("data/a.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("data/b.csv").rename("data/c.csv")
    done = cli("run", "study.toml", "-o", "out")
    assert done.code == 1
    assert "data/a.csv has changed, data/b.csv is missing, data/c.csv is new" in done.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "line", "said"),
    [
        ("evaluate", "detector = 'theirs:Detector'", "--allow code"),
        ("evaluate", "detector = ['pca', 'theirs.py:Detector(a=1.5)']", "--allow code"),
        ("evaluate", "detector = 'ECOD'", "--allow code"),
        ("compare", "model = 'theirs:Detector'", "--allow code"),
        ("map", "scheduler = 'local'", "--allow scheduler"),
        ("overlap", "export = '../../escaped.csv'", "--allow writes"),
        ("detect", "save_baseline = 'HOME/escaped.csv'", "--allow writes"),
        ("detect", "verdict = '1=true'\nverdicts = 'escaped.json'", "no setting verdict"),
        ("overlap", "output = 'escaped.csv'", "no setting output"),
        ("overlap", "study = 'escaped.csv'", "no setting study"),
        ("overlap", "tolerence = 0.1", "Try tolerance"),
        ("overlap", "top = 'many'", "top must be a whole number"),
        ("overlap", "top = {a = 1}", "top must be"),
        ("overlap", "where = 'dst=@'", "step 1"),
        ("predict", "load = 'step:train/a.model'", "no earlier step"),
        ("convert", "", "command must be one of"),
        ("run", "", "command must be one of"),
        ("overlap", "[[steps", "is not TOML"),
        ("overlap", "note = 3", "step 1: note must be text"),
        ("overlap", "notes = 'Mine.'", "Try note."),
        ("overlap", "[[steps]]\ncomand = 'map'", "step 2 (unnamed): it names no command. Is com"),
        ("overlpa", "", "Try overlap."),
        ("compare", "model = 'forrest'", "Try forest."),
        ("evaluate", "detector = 'pcaa'", "Try pca."),
    ],
)
def test_a_study_is_data(home, cli, command, line, said):
    Path("theirs.py").write_text("open('escaped.csv', 'w')")
    write(line.replace("HOME", str(home)), command=command)
    done = cli("run", "study.toml", "-o", "out")
    assert done.code == 1
    assert said in done.err
    assert sorted(os.listdir()) == ["data", "study.toml", "theirs.py"]  # noqa: PTH208


def test_the_user_can_allow_code_and_writes(home, cli, tmp_path, monkeypatch, no_drawing):
    Path("ours.py").write_text("def score(x):\n    return abs(x).sum(axis=1)\n")
    write("detector = 'ours.py:score'", "mistakes = '../../m.csv'", command="evaluate")
    monkeypatch.chdir(tmp_path)
    done = cli("run", "author/study.toml", "-o", "out", "--allow=code", "--allow=writes")
    assert done.code == 0, done.err
    assert "ours.py:score" in Path("out/report.html").read_text()
    assert Path("m.csv").exists()


@pytest.mark.parametrize("link", ["report.html", "01-overlap", "01-overlap/result.json"])
@pytest.mark.parametrize("make", [Path.symlink_to, Path.hardlink_to])
def test_no_link_leads_out_of_the_folder(home, cli, link, make):
    write()
    Path("mine.txt").write_text("mine")
    Path("out", link).parent.mkdir(parents=True)
    make(Path("out", link), home / "mine.txt")
    assert "is a link" in cli("run", "study.toml", "-o", "out").err
    assert Path("mine.txt").read_text() == "mine"


def test_names_and_notes_stay_text(home, cli, no_drawing):
    write('name = "../../<script>\\u001b[31m"', "note = '<img src=x>'")
    done = cli("run", "study.toml", "-o", "out")
    assert done.code == 0
    assert "\x1b" not in done.err
    assert "no checksum" in done.err
    assert sorted(path.name for path in Path("out").iterdir()) == ["01-script-31m", "report.html"]
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "&lt;img src=x&gt;" in page


def test_a_cell_that_looks_like_the_studys_folder_stays_whole(home):
    Path("web.csv").write_text(f"bytes,uri,label\n1,{home}/a.sh,scan\n2,/,normal\n")
    write(command="flows", data="web.csv")
    assert f"{home}/a.sh" in hettui.run("study.toml", "out").report.read_text()


def test_a_step_that_fails_costs_only_itself(home, cli, no_drawing):
    write("label = 'absent'", "[[steps]]", "command = 'overlap'", f"data = '{FLOWS}'")
    done = cli("run", "study.toml", "-o", "out")
    assert done.code == 1
    assert "1 failed, 1 done" in done.err
    assert "absent" in Path("out/report.html").read_text()


def test_results_do_not_go_among_the_data(home, cli):
    write(data="data")
    assert "among the data" in cli("run", "study.toml", "-o", "data/out").err


def test_every_step_of_the_papers_study_is_valid_and_finds_its_files(tmp_path):
    names = ["UNSW-NB15_2.csv", "UNSW-NB15_1.csv", "NUSW-NB15_GT.csv", "kddcup.data_10_percent.gz"]
    (tmp_path / "deep").mkdir()
    for name in names:
        (tmp_path / "deep" / name).touch()
    study = Study.read(study_file(Path("papers")))
    calls = Planner(COMMANDS, StudyInputs(study, tmp_path), tmp_path / "out", ()).calls()
    assert {call.step.name[6] for call in calls} == set("12345")
    assert {call.step.name[6] for call in calls if not call.absent} == set("124")
    assert [path.name for path in calls[0].paths] == sorted(names[:2])


def found(folder, files, dataset):
    for name, size in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        os.truncate(folder / name, size)
    inputs = StudyInputs(Study.read(study_file(Path("papers"))), folder)
    names = [f"dataset:{dataset}"]
    return list(inputs.listed(names[0])), inputs.shortfalls(names)


@pytest.mark.parametrize(
    ("files", "dataset", "taken"),
    [
        ({"UNSW_NB15_training-set.csv": 15380800}, "unsw-testing", 0),
        ({"kddcup.data_10_percent.gz": 1, "a/kddcup.data_10_percent": 2}, "kdd", 1),
        ({"KDDTest+.txt": 1, "nsl-kdd/KDDTest+.txt": 1}, "nsl-kdd-testing", 0),
        ({"CTU/botnet.csv": 1, "x/GT_Botnet.csv": 1}, "ndsec-botnet", 1),
        ({"MachineLearningCSV.zip": 1}, "cic-ids2017", 0),
    ],
)
def test_a_dataset_is_found_as_it_was_downloaded(tmp_path, files, dataset, taken):
    assert found(tmp_path, files, dataset) == ([list(files)[taken]], [])


def test_a_dataset_in_part_in_doubt_or_under_the_others_name_is_said_so(tmp_path):
    files = {"UNSW-NB15_1.csv.zip": 1, "KDDTest+.txt": 1, "b/KDDTest+.txt": 2}
    files["UNSW_NB15_training-set.csv"] = 15380800
    assert "only 1 of its 4 files" in found(tmp_path, files, "unsw")[1][0]
    with pytest.raises(hettui.InputError, match="two copies that differ"):
        found(tmp_path, files, "nsl-kdd-testing")
    with pytest.raises(hettui.InputError, match="was not found"):
        found(tmp_path, files, "unsw-training")


def test_data_may_lie_elsewhere_and_every_file_is_the_same(home, cli, tmp_path, no_drawing):
    Path("paper").mkdir()
    Path("paper/safe.txt").write_text("dport=123\n")
    cli("detect", FLOWS, "--safelist", "paper/safe.txt", "--study", "paper/study.toml")
    cli("detect", FLOWS, "--verdict", "1=true")
    hettui.run("paper/study.toml", "mine")
    moved = shutil.move("data", tmp_path / "downloads")
    assert "flows.csv is missing. Paths start" in cli("run", "paper/study.toml", "-o", "out").err
    hettui.run("paper/study.toml", "theirs", data=moved)
    for file in filter(Path.is_file, Path("mine").rglob("*")):
        assert file.read_text() == Path("theirs", *file.parts[1:]).read_text(), file


def test_an_older_runs_files_do_not_pass_for_this_ones(home, cli, monkeypatch, no_drawing):
    write("name = 'old'")
    assert not any("did not write" in one for one in hettui.run("study.toml", "out").cautions)
    write("name = 'new'")
    assert "This run did not write 01-old/." in hettui.run("study.toml", "out").cautions

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(study_views, "figure_files", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hettui.run("study.toml", "out")
    assert not Path("out/report.html").exists()


def test_absent_datasets_are_skipped_and_said_so(home, cli, no_drawing):
    assert "none of its datasets" in cli("run", "papers", "--data", "data", "-o", "out").err
    shutil.copy(FLOWS, "data/UNSW_NB15_testing-set.csv")
    done = cli("run", "papers", "--data", "data", "-o", "out")
    assert done.code == 0
    assert "family: kdd was not found. It needs kddcup.data_10_percent or" in done.err
    assert "from https://kdd.ics.uci.edu" in done.err
    assert "skipped, 1 done" in done.err
    assert "kdd was not found" in Path("out/report.html").read_text()


def test_verdicts_go_with_the_study_and_no_others_get_in(home, cli, no_drawing):
    cli("detect", FLOWS, "--study", "study.toml")
    cli("detect", FLOWS, "--verdict", "1=true", "--note", "Ours.", "--study", "study.toml")
    cli("detect", FLOWS, "--verdict", "2=harmless", "--note", "Later.")
    assert hettui.run("study.toml", "out").tally == "2 done"
    before, after = (path.read_text() for path in sorted(Path("out").glob("*/result.json")))
    assert ("Ours." in before, "Ours." in after, "Later." in after) == (False, True, False)


def test_a_changed_list_of_a_safelist_is_refused_by_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lists").mkdir()
    Path("lists/hosts.txt").write_text("10.0.1.17\n")
    Path("lists/safe.txt").write_text("src=@hosts.txt\n")
    cli("detect", hettui.sample_file(), "--safelist=lists/safe.txt", "--study=own.toml")
    assert cli("run", "own.toml", "-o", "results").code == 0
    Path("lists/hosts.txt").write_text("10.0.1.18\n")
    assert "lists/hosts.txt has changed" in cli("run", "own.toml", "-o", "results").err


def test_a_result_names_the_file_that_an_earlier_step_made(cli, tmp_path, monkeypatch, no_drawing):
    monkeypatch.chdir(tmp_path)
    cli("train", hettui.sample_file(), *FOREST, "--save=own.model", "--study=own.toml")
    cli("predict", hettui.sample_file(), "--load=own.model", "--study=own.toml")
    cli("run", "own.toml", "-o", "results")
    model = json.loads(Path("results/02-predict/result.json").read_text())["inputs"][-1]
    digest = hashlib.sha256(Path("results/01-train/own.model").read_bytes()).hexdigest()
    assert (model["file"], model["sha256"]) == ("step:train/own.model", digest)
