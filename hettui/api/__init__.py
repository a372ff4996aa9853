"""The registry of commands and Python calls, in the order of `hettui --help`.

A module of this package that is named here has an attribute of the command's name: an `Analysis`,
or a plain function. That is `hettui.NAME`. An `Analysis` gives the command too, unless
`cli/commands/NAME.py` spells one out. Nothing is imported until it is asked for.
"""

import pkgutil
from typing import Any, NamedTuple


class Command(NamedTuple):
    summary: str
    module: str | None = None


COMMANDS = {
    "open": Command("Open the workbench. `hettui PATH...` does the same."),
    "info": Command("Describe a dataset and say what is wrong with it.", "audit"),
    "flows": Command("List the flows that match a filter."),
    "map": Command("Map each attack to its anomaly type.", "mapping"),
    "explain": Command("Show the evidence behind one attack's type.", "mapping"),
    "firmness": Command("Test how firm each attack's type is.", "mapping"),
    "compare-mappings": Command("Put several datasets' mappings side by side.", "comparison"),
    "replay": Command("Replay sliding-window DBSCAN.", "replay"),
    "sweep": Command("Replay DBSCAN over a grid of eps and minPts.", "replay"),
    "report": Command("Write the findings as one HTML or Markdown page.", "report"),
    "detect": Command("Find and rank incidents, without labels.", "detect"),
    "watch": Command("Follow a live log and report incidents.", "detect"),
    "overlap": Command("Find identical rows that carry different labels.", "overlap"),
    "rare": Command("Rank records by their rare attribute combinations.", "rare"),
    "train": Command("Train a classifier and measure it on held-out rows.", "train"),
    "predict": Command("Label other flows with a saved model, and judge it.", "models"),
    "compare": Command("Train several classifiers and compare them.", "models"),
    "transfer": Command("Test detectors across networks or across attacks.", "transfer"),
    "convert": Command("Write any input as partitioned Parquet.", "convert"),
    "cache": Command("Show or clear the cache of parsed files."),
    "sample": Command("Write a synthetic flow log of any size."),
}


def python_name(command: str) -> str:
    return command.replace("-", "_")


def declared(command: str) -> Any:
    """The `Analysis` or the function that stands behind a command."""
    return pkgutil.resolve_name(f"{__name__}.{COMMANDS[command].module}:{python_name(command)}")
