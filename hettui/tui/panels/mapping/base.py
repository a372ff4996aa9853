"""What every panel that shows a mapping has in common."""

import pandas as pd

from hettui.api.analyses import MAP
from hettui.core.progress import Progress
from hettui.engine.mapping.analysis import MapResult, decide, map_attacks
from hettui.engine.mapping.settings import MapSettings
from hettui.tui.panels.base import Panel, Repeatable
from hettui.tui.state.dataset import Dataset
from hettui.tui.widgets.layout import Cautions
from hettui.views.document import View
from hettui.views.results.mapping import mapping_cautions, mapping_view


def mapping_of(dataset: Dataset, settings: MapSettings, progress: Progress) -> MapResult:
    """The passes are shared and kept, so a new threshold costs only the rule."""
    measured = dataset.result(map_attacks, settings.for_passes, progress)
    return decide(measured.measures, settings)


def attacks_frame(result: MapResult) -> pd.DataFrame:
    """A row for each attack, with its type in words."""
    return result.attacks.assign(type=result.type_names)


class MappedPanel(Panel):
    """Keeps `result` up to date with the settings. Subclasses write `draw`."""

    SETTINGS = (MapSettings,)
    result: MapResult | None = None

    def draw(self, result: MapResult) -> None:
        """Show a mapping that has at least one attack."""
        raise NotImplementedError

    def compute(self) -> None:
        settings = self.settings(MapSettings)
        dataset = self.dataset
        self.run(lambda progress: mapping_of(dataset, settings, progress), self._arrive)

    def view(self) -> View | None:
        return mapping_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.headless("map", self.result.settings) if self.result else None

    def repeatable(self) -> Repeatable | None:
        return self.repeating(MAP, self.result)

    def _arrive(self, result: MapResult) -> None:
        self.result = result
        if result.attacks.empty:
            self.show_empty(nothing_scored(self, result))
        else:
            self.query_one(Cautions).show(mapping_cautions(result))
            self.draw(result)


def nothing_scored(panel: Panel, result: MapResult) -> str:
    """Why a mapping has no attack, and what to do about it."""
    if result.measures.skipped:
        key = panel.workbench.key_of("app.all-settings")
        return f"{mapping_cautions(result)[0]}\nPress {key} to lower min-rows."
    return "Every row is normal, so there is no attack to map."
