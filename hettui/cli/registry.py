"""The commands, in the order of `hettui --help`."""

from collections.abc import Callable
from typing import NamedTuple

from hettui.api import analyses
from hettui.cli.commands import (
    detect,
    evaluate,
    flows,
    mapping,
    models,
    open,
    replay,
    report,
    sample,
    storage,
    watch,
)
from hettui.cli.running import command_for
from hettui.cli.study.command import run_command


class Command(NamedTuple):
    """A line of `hettui --help`, and the function whose parameters are the command's options."""

    summary: str
    function: Callable[..., None]


COMMANDS = {
    "open": Command("Open the workbench. `hettui PATH...` does the same.", open.command),
    "info": Command(
        "Describe a dataset and say what is wrong with it.", command_for(analyses.INFO)
    ),
    "flows": Command("List the flows that match a filter.", flows.command),
    "host": Command("Describe one host and its peers.", command_for(analyses.HOST)),
    "map": Command("Map each attack to its anomaly type.", command_for(analyses.MAP)),
    "explain": Command(
        "Show the evidence behind one attack's type.", command_for(analyses.EXPLAIN)
    ),
    "firmness": Command("Test how firm each attack's type is.", command_for(analyses.FIRMNESS)),
    "compare-mappings": Command(
        "Put several datasets' mappings side by side.", mapping.compare_mappings
    ),
    "replay": Command("Replay sliding-window DBSCAN.", replay.command),
    "sweep": Command("Replay DBSCAN over a grid of eps and minPts.", command_for(analyses.SWEEP)),
    "report": Command("Write the findings as one HTML or Markdown page.", report.command),
    "detect": Command("Find and rank incidents, without labels.", detect.command),
    "watch": Command("Follow a live log and report incidents.", watch.command),
    "evaluate": Command("Judge detectors by attack and by anomaly type.", evaluate.command),
    "overlap": Command(
        "Find identical rows that carry different labels.", command_for(analyses.OVERLAP)
    ),
    "rare": Command(
        "Rank records by their rare attribute combinations.", command_for(analyses.RARE)
    ),
    "train": Command(
        "Train a classifier and measure it on held-out rows.", command_for(analyses.TRAIN)
    ),
    "predict": Command("Label other flows with a saved model, and judge it.", models.predict),
    "compare": Command("Train several classifiers and compare them.", models.compare),
    "transfer": Command("Test detectors across networks or across attacks.", models.transfer),
    "convert": Command("Write any input as partitioned Parquet.", storage.convert),
    "cache": Command("Show or clear the cache of parsed files.", storage.cache),
    "sample": Command("Write a synthetic flow log of any size.", sample.command),
}
COMMANDS["run"] = Command("Repeat a study, with tables and figures.", run_command(COMMANDS))
