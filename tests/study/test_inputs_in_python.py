"""`hettui.save` names a result's inputs as the command does."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import hettui


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(hettui.sample_file(), "log.csv")


def saved(result):
    hettui.save(result, "result.json")
    return json.loads(Path("result.json").read_text())


def test_the_json_is_the_commands(cli):
    Path("ioc.txt").write_text("10.0.0.0/24")
    where = "dst=@ioc.txt"
    printed = json.loads(cli("overlap", "log.csv", "--where", where, "--format", "json").out)
    assert [one["file"] for one in printed["inputs"]] == ["ioc.txt", "log.csv"]
    assert saved(hettui.overlap("log.csv", where=where)) == printed
    assert saved(hettui.overlap(hettui.load("log.csv", where=where))) == printed


def test_other_arguments_and_derived_results_name_their_files():
    shutil.copy("log.csv", "known.csv")
    flows = hettui.load("log.csv").exclude(["ttl"])
    inputs = saved(hettui.detect(flows, baseline=Path("known.csv")))["inputs"]
    assert [one["file"] for one in inputs] == ["known.csv", "log.csv"]
    assert saved(hettui.without_shortcuts(hettui.map(flows)))["inputs"] == inputs[1:]
    assert saved(hettui.overlap(pd.read_csv("log.csv")))["inputs"] == []


def test_a_file_that_changed_after_it_was_read_has_no_checksum():
    size = Path("log.csv").stat().st_size
    flows = hettui.load("log.csv")
    Path("log.csv").write_text("other")
    inputs = saved(hettui.overlap(flows))["inputs"]
    assert inputs == [{"file": "log.csv", "bytes": size, "sha256": None}]


def test_each_part_of_a_report_names_the_reports_files():
    report = hettui.report("log.csv", "report.md")
    for part in (report.audit, report.mapping, report.replay, report.detect):
        assert [one["file"] for one in saved(part)["inputs"]] == ["log.csv"]
