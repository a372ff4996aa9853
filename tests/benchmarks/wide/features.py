"""Every feature: its peer, and how each interface asks for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

import hettui
from hettui.core.settings import Settings
from hettui.engine.grid.settings import EvaluateSettings
from hettui.engine.listing.analysis import list_flows
from hettui.engine.listing.settings import ListSettings
from hettui.engine.models.settings import CompareSettings
from hettui.engine.transfer.settings import TransferSettings
from tests.benchmarks.harness import WORK
from tests.benchmarks.peers.tables import Data
from tests.benchmarks.wide.inputs import MODEL_SEED, indicator_list, study_of, synthetic_log
from tests.benchmarks.wide.keys import OTHER_PATH, PATH, Text

OUT = WORK / "written"
"""Emptied before each run."""
MODEL, PICKLE = WORK / "boosted.model", WORK / "boosted.pickle"
FILTER, ATTACK = "proto=tcp dport<1024 src_bytes>500 label!=normal", "Backdoor"
LIST, FIGURE = WORK / "indicators.txt", OUT / "scores.pdf"
LIST_FILTER = f'dst=@"{LIST}"'
TOP = ListSettings(sort="src_bytes", descending=True, limit=20)
HOST, GROUP_BY = "10.0.1.14", ["src_ip", "dst_port"]
MODEL_ROWS = 20_000
"""Every classifier learns from so many rows, on both sides, to save minutes."""
_TABLES = attrgetter("results", "attacks", "types")
"""These are made on first use."""


@dataclass(frozen=True)
class Feature:
    name: str
    peer: str
    """A function in `peers`, as `AREA:NAME`."""
    reader: str = "times"
    """How much of the file the peer needs."""
    options: dict = field(default_factory=dict)
    """For the command, the call and the peer alike."""
    words: tuple | None = None
    """The command and any further options, or none. By default, the feature's name."""
    call: Callable | None = None
    """By default, the function of the feature's name."""
    keys: tuple = ()
    keys_before: tuple = ()
    """Those that are not timed."""
    key_settings: Settings | None = None
    key_peer: str | None = None
    """Where the panel does more than the command."""
    peer_options: dict = field(default_factory=dict)
    script_options: dict = field(default_factory=dict)
    """More for the peer, and more for it as a script."""
    datasets: int = 1
    csv_only: bool = False
    """It follows a text log, or reading is a small part of its time."""
    prepare: Callable = lambda: None
    argument: Callable = lambda path: path
    """What the command is given for a log."""


def _save_models():
    from tests.benchmarks.peers.models import save_model

    path = synthetic_log(MODEL_ROWS, MODEL_SEED)
    hettui.train(path, holdout=0, save=MODEL)
    save_model(Data.read("behaviour", path).frame, PICKLE)


FEATURES = [
    Feature("info", "audit:info", keys_before=("o", PATH), keys=("enter",)),
    Feature(
        "suspects",
        "suspects:info_with_suspects",
        words=("info", "--check-labels"),
        call=partial(hettui.info, check_labels=True),
        keys=("v",),
        key_peer="suspects:suspects",
        csv_only=True,
    ),
    Feature(
        "filter",
        "rows:filtered",
        "plain",
        words=("flows", "--where", FILTER),
        call=lambda flows: hettui.load(flows, where=FILTER).frame(slice(20)).to_string(),
        keys_before=("5", "f", Text(FILTER)),
        keys=("enter",),
    ),
    Feature(
        "list",
        "rows:listed",
        "plain",
        words=("flows", "--where", LIST_FILTER),
        call=lambda flows: hettui.load(flows, where=LIST_FILTER).frame(slice(20)).to_string(),
        keys_before=("5", "f", Text(LIST_FILTER)),
        keys=("enter",),
        peer_options={"file": str(LIST)},
        prepare=partial(indicator_list, LIST),
    ),
    Feature(
        "sort",
        "rows:sorted_top",
        "plain",
        words=("flows", "--sort", "src_bytes", "--descending"),
        call=lambda flows: list_flows(flows, TOP).frame().to_string(),
        keys_before=("5", "v", Text("src_bytes"), "enter"),
        keys=(">",),
        key_peer="rows:sorted_all",
    ),
    Feature(
        "group",
        "groups:group",
        words=("flows", *(f"--group-by={name}" for name in GROUP_BY)),
        call=lambda flows: hettui.group(flows, GROUP_BY).groups.head(20).to_string(),
        keys_before=("5", "B", Text(",".join(GROUP_BY))),
        keys=("enter",),
        peer_options={"by": GROUP_BY},
    ),
    Feature(
        "host",
        "host:host",
        options={"address": HOST},
        keys_before=("@", Text(HOST)),
        keys=("enter",),
    ),
    Feature("association", "mapping:map_attacks", words=(), keys=("2",)),
    Feature("map", "mapping:map_attacks", keys=("3",)),
    Feature("explain", "mapping:explain", options={"attack": ATTACK}, keys=("3", "enter")),
    Feature("firmness", "firmness:firmness", keys=("3", "f")),
    Feature(
        "compare-mappings",
        "mapping:compare_mappings",
        keys_before=("3", "v", OTHER_PATH),
        keys=("enter",),
        datasets=2,
    ),
    Feature("replay", "replay:replay", keys=("4",)),
    Feature("sweep", "replay:sweep", keys_before=("4",), keys=("x",)),
    Feature(
        "detect",
        "detect:detect",
        call=lambda flows: hettui.detect(flows).incidents,
        keys=("6",),
        script_options={"judge": True},
    ),
    Feature(
        "watch",
        "detect:watch",
        "nothing",
        words=("watch", "--once", "--fresh"),
        call=lambda flows: list(hettui.watch(flows.origin.paths[0], once=True, fresh=True)),
        keys_before=("6", "l"),
        keys=("enter",),
        csv_only=True,
    ),
    Feature(
        "evaluate",
        "evaluate:evaluate",
        options={"detector": "pca"},
        call=lambda flows, detector: _TABLES(hettui.evaluate(flows, detector)),
        keys=("0",),
        key_settings=EvaluateSettings(detector=("pca",)),
        csv_only=True,
    ),
    Feature("overlap", "overlap:overlap", keys=("7",), key_peer="overlap:overlap_and_scan"),
    Feature("rare", "rare:rare", "behaviour", keys=("8",)),
    Feature(
        "train",
        "models:train",
        "behaviour",
        {"max_rows": MODEL_ROWS},
        keys_before=("9",),
        keys=("enter",),
        key_settings=CompareSettings(model=("boosted",), max_rows=MODEL_ROWS),
        csv_only=True,
    ),
    Feature(
        "predict",
        "models:predict",
        "behaviour",
        words=("predict", "--load", MODEL, "--predictions", OUT / "given.csv"),
        call=lambda flows: hettui.predict(flows, MODEL),
        peer_options={"load": str(PICKLE)},
        script_options={"predictions": str(OUT / "given.csv")},
        prepare=_save_models,
        csv_only=True,
    ),
    Feature(
        "compare",
        "models:compare",
        "behaviour",
        {"max_rows": MODEL_ROWS},
        keys_before=("9",),
        keys=("enter",),
        key_settings=CompareSettings(max_rows=MODEL_ROWS),
        csv_only=True,
    ),
    Feature(
        "transfer",
        "transfer:transfer",
        "behaviour",
        {"max_rows": MODEL_ROWS},
        keys_before=("9", "x", "a", OTHER_PATH),
        keys=("enter",),
        key_settings=TransferSettings(max_rows=MODEL_ROWS),
        datasets=2,
        csv_only=True,
    ),
    Feature(
        "report",
        "report:report",
        words=("report", "-o", OUT / "report.html"),
        call=lambda flows: hettui.report(flows, OUT / "report.html"),
        keys_before=("w", Text(OUT / "report.html")),
        keys=("enter",),
    ),
    Feature(
        "figure",
        "figures:figure",
        words=("map", "--figure", "scores", "-o", FIGURE),
        call=lambda flows: hettui.save(hettui.map(flows), FIGURE, figure="scores"),
        keys_before=("3", "e", Text("Figure"), "enter", Text(FIGURE)),
        keys=("enter",),
        key_peer="figures:drawing",
        peer_options={"output": str(FIGURE)},
    ),
    Feature(
        "run",
        "figures:study",
        words=("run", "-o", OUT / "results"),
        call=lambda flows: hettui.run(study_of(flows.origin.paths[0], GROUP_BY), OUT / "results"),
        peer_options={"by": GROUP_BY, "output": str(OUT / "results")},
        argument=partial(study_of, by=GROUP_BY),
    ),
    Feature(
        "convert",
        "rows:convert",
        words=("convert", "-o", OUT / "partitions"),
        call=lambda flows: hettui.convert(flows, OUT / "partitions"),
    ),
]
