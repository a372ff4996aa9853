"""Every feature: its peer, and how each interface asks for it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import hettui
from hettui.core.settings import Settings
from hettui.engine.listing.analysis import list_flows
from hettui.engine.listing.settings import ListSettings
from hettui.engine.models.settings import CompareSettings
from tests.benchmarks.harness import WORK
from tests.benchmarks.peers.tables import Data
from tests.benchmarks.wide.inputs import MODEL_SEED, synthetic_log
from tests.benchmarks.wide.keys import OTHER_PATH, PATH, Text

OUT = WORK / "written"
"""Emptied before each run."""
MODEL, PICKLE = WORK / "boosted.model", WORK / "boosted.pickle"
FILTER, ATTACK = "proto=tcp dport<1024 src_bytes>500 label!=normal", "Backdoor"
MODEL_ROWS = 50_000
"""`compare` and the model for `predict` learn from so many rows, on both sides, to save minutes."""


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


def _save_models():
    from tests.benchmarks.peers.models import save_model

    path = synthetic_log(MODEL_ROWS, MODEL_SEED)
    hettui.train(path, holdout=0, save=MODEL)
    save_model(Data.read("behaviour", path).frame, PICKLE)


FEATURES = [
    Feature("info", "rows:info", keys_before=("o", PATH), keys=("enter",)),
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
        "sort",
        "rows:sorted_top",
        "plain",
        words=("flows", "--sort", "src_bytes", "--descending"),
        call=lambda flows: (
            list_flows(flows, ListSettings("src_bytes", True, limit=20)).frame().to_string()
        ),
        keys_before=("5", "v", Text("src_bytes"), "enter"),
        keys=(">",),
        key_peer="rows:sorted_all",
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
    Feature("detect", "detect:detect", keys=("6",)),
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
    Feature("overlap", "overlap:overlap", keys=("7",), key_peer="overlap:overlap_and_scan"),
    Feature("rare", "rare:rare", "behaviour", keys=("8",)),
    Feature(
        "train",
        "models:train",
        "behaviour",
        keys_before=("9",),
        keys=("enter",),
        key_settings=CompareSettings(model=("boosted",)),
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
        keys_before=("9", "x", "a", OTHER_PATH),
        keys=("enter",),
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
        "convert",
        "rows:convert",
        words=("convert", "-o", OUT / "partitions"),
        call=lambda flows: hettui.convert(flows, OUT / "partitions"),
    ),
]
