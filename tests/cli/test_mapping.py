"""`map`, `explain`, `firmness` and `compare-mappings`, as a script or a reader sees them."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import hettui
from hettui.core.errors import SettingError
from hettui.views.formats.registry import TEXT_FORMATS
from tests.real_data import ARGUS, NSL_TEST, UNSW, UNSW_PARTITION

AWKWARD = "x[/bold]:a:b:\x1b[31m"


def log(folder, name="log.csv", attack="flood", rows=30, size=900):
    labels = ["normal"] * 40 + [attack] * rows + ["normal"] * 40
    sizes = [size if label == attack else row % 5 for row, label in enumerate(labels)]
    (folder / name).parent.mkdir(exist_ok=True)
    pd.DataFrame({"size": sizes, "proto": "tcp", "label": labels}).to_csv(
        folder / name, index=False
    )
    return folder / name


def document(cli, *words):
    finished = cli(*words, "--format", "json")
    assert finished.code == 0, finished.err
    return json.loads(finished.out)


def test_map_gives_scores_margins_and_the_order_caution(cli, tmp_path):
    found = document(cli, "map", log(tmp_path))
    assert found["thresholds"] == {"point": 45, "collective": 20, "contextual": 12.5}
    wanted = {"type": "serriform", "point": 50, "collective": 29, "collective_margin": 9}
    assert wanted.items() <= found["attacks"][0].items()
    assert (found["order"], found["published"]) == ("blocks", None)
    assert "describe the file" in found["cautions"][0]


def test_the_permutation_rule_gives_each_attack_its_thresholds(cli, tmp_path):
    found = document(cli, "map", log(tmp_path), "--rule", "permutation")
    assert found["thresholds"]["point"] is None
    assert (found["attacks"][0]["point_threshold"], found["attacks"][0]["point_p"]) == (0, 0.01)


def test_explain_gives_a_row_for_each_feature(cli, tmp_path):
    found = document(cli, "explain", log(tmp_path), "--attack", "flood")
    assert [row["attack_mean"] for row in found["features"]] == [900, 0]
    assert found["runs"] == [{"shortest": 30, "longest": 30, "runs": 1, "rows": 30}]


def test_firmness_warns_of_an_attack_in_few_blocks(cli, tmp_path):
    found = document(cli, "firmness", log(tmp_path), "--blocks", "4")
    assert found["attacks"][0]["blocks"] == 2
    assert "fewer than 5 blocks: flood" in found["cautions"][1]


@pytest.mark.parametrize("format", TEXT_FORMATS)
@pytest.mark.parametrize("command", ["map", "explain", "firmness", "compare-mappings"])
def test_every_format_keeps_a_label_as_text(cli, tmp_path, command, format):
    path = log(tmp_path, attack=AWKWARD)
    more = {"explain": ["--attack", AWKWARD], "compare-mappings": [path]}.get(command, [])
    finished = cli(command, path, *more, "--format", format)
    assert finished.code == 0
    assert "\x1b" not in finished.out
    assert ("size" if command == "explain" else "/bold") in finished.out


@pytest.mark.parametrize("command", ["map", "firmness", "compare-mappings"])
def test_a_file_with_nothing_to_score_says_so(cli, tmp_path, command):
    paths = [log(tmp_path, rows=2)] * (1 + (command == "compare-mappings"))
    assert "No attack class has 10 rows" in " ".join(cli(command, *paths).out.split())


def test_each_path_is_one_dataset_and_like_attacks_share_a_row(cli, tmp_path):
    paths = [log(tmp_path, "a/log.csv"), log(tmp_path, "b/log.csv", "FLOOD", size=2)]
    found = document(cli, "compare-mappings", *paths)
    assert [dataset["dataset"] for dataset in found["datasets"]] == list(map(str, paths))
    types = hettui.compare_mappings({"one": paths[0], "two": pd.read_csv(paths[1])}).types
    assert types.to_dict("index") == {"flood": {"one": "serriform", "two": "collective"}}


def test_a_comparison_needs_two_datasets_and_names_the_one_at_fault(cli, tmp_path):
    path = log(tmp_path)
    assert cli("compare-mappings", path).code == 2
    assert cli("compare-mappings", log(tmp_path, "b.csv"), path, "-o", path).code == 1
    with pytest.raises(SettingError):
        hettui.compare_mappings(str(path))
    with pytest.raises(hettui.InputError, match=r"^b\.csv: there is no column"):
        hettui.compare_mappings([tmp_path / "b.csv", path], exclude="port")


def test_portable_features_are_compared_on_those_that_every_dataset_has(cli, shared):
    found = document(cli, "compare-mappings", shared / UNSW, shared / ARGUS, "--features=portable")
    assert found["datasets"][0]["features"] == found["datasets"][1]["features"] != []


def test_published_scores_stand_beside_ours_with_how_much_is_loaded(cli, shared):
    table = cli("map", shared / UNSW).out
    assert "12.77 (6.38)" in table
    assert "Only part of it is loaded: 20,000 of 2,540,044 rows." in table
    published = document(cli, "map", shared / UNSW_PARTITION, "--sigmas", "3")["published"]
    assert published["partial"]
    assert "47 features, not 42. These settings are not the paper's." in published["note"]


def test_a_shuffled_or_filtered_file_is_flagged_wherever_types_are_shown(cli, shared):
    assert "rows are shuffled" in cli("explain", shared / NSL_TEST, "--attack", "smurf").out
    assert "filtered" in cli("map", shared / UNSW, "--where", "proto=tcp", "--format", "csv").err


def test_map_starts_none_of_the_slow_libraries(tmp_path):
    words = [sys.executable, "-X", "importtime", "-m", "hettui", "map", log(tmp_path)]
    imports = subprocess.run(words, capture_output=True, text=True, check=True).stderr.split()
    assert "pandas" in imports
    assert not {"sklearn", "textual"} & set(imports)
