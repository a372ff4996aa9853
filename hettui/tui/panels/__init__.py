"""The tabs, in order. `Name` is the class `NamePanel` in `name.py`, imported on its first visit."""

from typing import NamedTuple


class Tab(NamedTuple):
    key: str
    title: str
    purpose: str
    short: str = ""
    """The title on a narrow screen."""

    @property
    def panel(self) -> str:
        return f"{__name__}.{self.title.lower()}:{self.title}Panel"

    @property
    def id(self) -> str:
        return f"tab.{self.title.lower()}"

    @property
    def tooltip(self) -> str:
        return f"{self.title}: {self.purpose[0].lower()}{self.purpose[1:]}"


TABS = (
    Tab("1", "Data", "What is in the file, and what is wrong with it"),
    Tab("2", "Association", "Each attack's point, collective and contextual scores", "Assoc"),
    Tab("3", "Mapping", "Each attack's anomaly type"),
    Tab("4", "Replay", "Sliding-window DBSCAN, played over the file"),
    Tab("5", "Flows", "The rows, to filter, sort and search"),
    Tab("6", "Incidents", "Attacks found without labels, ranked"),
    Tab("7", "Overlap", "Identical rows that carry different labels"),
    Tab("8", "Rare", "Records with rare attribute combinations"),
    Tab("9", "Models", "Train and compare classifiers"),
)
DATA = TABS[0]
FLOWS = TABS[4]
