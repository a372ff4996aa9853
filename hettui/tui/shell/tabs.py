"""The tabs, in order. Each imports its panel on its first visit, so the first frame is quick."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from hettui.tui.panels.base import Panel

if TYPE_CHECKING:
    from hettui.tui.panels.flows.panel import FlowsPanel

PanelImport = Callable[[], Callable[[], Panel]]
"""Imports a panel, and gives what makes one."""


class Tab(NamedTuple):
    """An entry of the top line, and the panel that it opens."""

    key: str
    title: str
    purpose: str
    short: str
    """The title when there is no room for all of them."""
    import_panel: PanelImport

    @property
    def id(self) -> str:
        """The name of its key in the config."""
        return f"tab.{self.title.lower()}"

    @property
    def tooltip(self) -> str:
        """Its line in the help."""
        return f"{self.title}: {self.purpose[0].lower()}{self.purpose[1:]}"


TABS: list[Tab] = []


def tab(key: str, title: str, purpose: str, short: str = "") -> Callable[[PanelImport], None]:
    """Add a tab. The function that this decorates imports its panel."""
    return lambda import_panel: TABS.append(Tab(key, title, purpose, short or title, import_panel))


def flows_panel() -> "type[FlowsPanel]":
    """Import the Flows panel, which every other drills down to."""
    from hettui.tui.panels.flows.panel import FlowsPanel

    return FlowsPanel


@tab("1", "Data", "What is in the file, and what is wrong with it")
def _data() -> type[Panel]:
    from hettui.tui.panels.data.panel import DataPanel

    return DataPanel


@tab("2", "Association", "Each attack's point, collective and contextual scores", "Assoc")
def _association() -> type[Panel]:
    from hettui.tui.panels.association import AssociationPanel

    return AssociationPanel


@tab("3", "Mapping", "Each attack's anomaly type", "Map")
def _mapping() -> type[Panel]:
    from hettui.tui.panels.mapping.panel import MappingPanel

    return MappingPanel


@tab("4", "Replay", "Sliding-window DBSCAN, played over the file")
def _replay() -> type[Panel]:
    from hettui.tui.panels.replay.panel import ReplayPanel

    return ReplayPanel


@tab("5", "Flows", "The rows, to filter, sort and search")
def _flows() -> type[Panel]:
    return flows_panel()


@tab("6", "Incidents", "Attacks found without labels, ranked", "Incid")
def _incidents() -> type[Panel]:
    from hettui.tui.panels.incidents.panel import IncidentsPanel

    return IncidentsPanel


@tab("7", "Overlap", "Identical rows that carry different labels")
def _overlap() -> type[Panel]:
    from hettui.tui.panels.overlap import OverlapPanel

    return OverlapPanel


@tab("8", "Rare", "Records with rare attribute combinations")
def _rare() -> type[Panel]:
    from hettui.tui.panels.rare import RarePanel

    return RarePanel


@tab("9", "Models", "Train and compare classifiers")
def _models() -> type[Panel]:
    from hettui.tui.panels.models.panel import ModelsPanel

    return ModelsPanel


@tab("0", "Evaluate", "Which attacks and types each detector finds", "Eval")
def _evaluate() -> type[Panel]:
    from hettui.tui.panels.evaluate.panel import EvaluatePanel

    return EvaluatePanel
