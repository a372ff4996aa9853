"""Each attack's scores and type, and the Venn diagram."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.message import Message
from textual.widgets import Static

from hettui.core.errors import SettingError
from hettui.core.wording import counted
from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.settings import MapSettings, RuleSettings
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.tui import look
from hettui.tui.panels.mapping.base import MappedPanel, attacks_frame
from hettui.tui.panels.mapping.cells import (
    BY_CHANCE,
    kept_cell,
    score_figures,
    type_column,
    verdict,
)
from hettui.tui.panels.mapping.comparison import ComparisonPanel
from hettui.tui.panels.mapping.evidence import EvidencePanel
from hettui.tui.panels.mapping.firmness import FirmnessPanel
from hettui.tui.panels.mapping.published import PublishedPanel
from hettui.tui.panels.mapping.venn import least_height, regions_of, venn_diagram
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.panels.several import ask_for_dataset
from hettui.tui.widgets.columns import Col, name_column
from hettui.tui.widgets.layout import Cautions, Drawing, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.evidence import attack_facts
from hettui.views.results.mapping import mapping_facts
from hettui.views.results.mapping_words import attack_rows

_TABLE_HEAD = 2
_MOST_NOTE_LINES = 5


class Body(Container):
    """The room that the table and the diagram share. It is known only once laid out."""

    class Resized(Message):
        """The room has changed."""

    def on_resize(self) -> None:
        self.post_message(self.Resized())


class MappingPanel(MappedPanel):
    """The Mapping tab."""

    HELP = (
        "A tick is a score above its threshold. One tick gives the type of that name. Point and"
        " collective is serriform, point and contextual unitextual, collective and contextual"
        " polytextual, and all three polyform. An attack with no tick is contextual by default, and"
        " lies outside the three sets. One with fewer rows than min-rows is skipped, and the"
        " Association panel names it.\n\n"
        "In brackets is what chance scores: as many random normal rows or, for collective, the"
        f" label dealt again among them and its own."
        f" {BY_CHANCE} is a pass that is no better than chance.\n\n"
        f"Kept is the share of resamples of the file that keep the type. {look.CAUTION} marks a"
        " fragile type: one that under 80% keep, or that changes without each feature's highest z"
        " values or without the text features.\n\n"
        "An auto threshold follows the mean score, as in the paper. The permutation rule instead"
        " gives each attack thresholds that chance seldom passes. Enter opens the evidence."
    )
    BINDINGS = [  # noqa: RUF012
        Binding(
            "f", "firmness", "firmness", id="mapping.firmness", tooltip="Test how firm each type is"
        ),
        Binding(
            "r",
            "rule",
            "rule",
            id="mapping.rule",
            tooltip="Switch between the paper's rule and the permutation rule",
        ),
        Binding(
            "p",
            "published",
            "paper",
            id="mapping.published",
            tooltip="Put the paper's scores beside these, for a dataset that it maps",
        ),
        Binding(
            "v",
            "compare",
            "versus",
            id="mapping.compare",
            tooltip="Compare with another dataset's mapping",
        ),
        Binding(
            "d",
            "diagram",
            "diagram",
            id="mapping.diagram",
            tooltip="Give the diagram the whole panel, or go back",
        ),
    ]
    DEFAULT_CSS = """
    MappingPanel {
        Static { height: auto; }
        #detail { display: none; }
        #listing, FrameTable { height: auto; }
        &.-tall FrameTable { margin-bottom: 1; }
        &.-beside #body { layout: horizontal; }
        &.-beside #listing { width: 42%; min-width: 78; height: 1fr; margin-right: 2; }
        &.-beside #detail { display: block; height: 1fr; }
        &.-beside Drawing { width: 1fr; }
    }
    """
    _enlarged = False
    _verdicts: Sequence[Text] = ()

    def compose(self) -> ComposeResult:
        yield SettingsBar(MapSettings, *(f"{component}_threshold" for component in SCORE_NAMES))
        yield Cautions()
        with Body(id="body"):
            with Container(id="listing"):
                yield FrameTable()
                yield Static(id="detail")
            yield Drawing()
        yield Static(id="note")

    def draw(self, result: MapResult) -> None:
        frame = attacks_frame(result)
        columns = [
            name_column("attack"),
            *(_score_column(frame, score) for score in SCORE_NAMES),
            type_column(result.type_names),
            Col("kept", cell=kept_cell),
            Col("rows", optional=True),
        ]
        titled(self.query_one(FrameTable), _title(result)).show(frame, columns)
        self._verdicts = [verdict(row, result) for row in attack_rows(result)]
        self._share_room()

    def on_body_resized(self) -> None:
        self._share_room()

    def on_frame_table_highlighted(self) -> None:
        result = self.result
        place = self.query_one(FrameTable).position
        if not result or place is None or place >= len(result.attacks):
            return
        row = result.attacks.iloc[place]
        regions = regions_of(result, place)
        app = self.workbench
        self.query_one(Drawing).show(
            lambda w, h: venn_diagram(regions, w, h, not app.theme_file.ascii)
        )
        detail = titled(self.query_one("#detail", Static), row["attack"])
        detail.update(facts(_details(result, place)))
        self.query_one("#note", Static).update(self._verdicts[place])

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        self.push(EvidencePanel(chosen.row["attack"]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("firmness", "published", "compare", "diagram") or not self.covered

    def action_firmness(self) -> None:
        self.push(FirmnessPanel())

    def action_published(self) -> None:
        if self.result and self.result.measures.published:
            self.push(PublishedPanel("Beside the paper"))
        else:
            self.notify(
                "The paper maps only UNSW-NB15, CIC-IDS2017 and NDSec-1.", severity="warning"
            )

    def action_compare(self) -> None:
        ask_for_dataset(self, (), lambda path: self.push(ComparisonPanel(path)))

    def action_diagram(self) -> None:
        self._enlarged = not self._enlarged
        self._share_room()

    def action_rule(self) -> None:
        now = self.settings(MapSettings)
        try:
            if now.rule == "permutation":
                self.change_settings(replace(now, rule="paper"))
            else:
                unfixed = RuleSettings(majority=now.majority)
                self.change_settings(MapSettings.of(now, unfixed, rule="permutation"))
        except SettingError as error:
            self.notify(str(error), severity="error")

    def _share_room(self) -> None:
        """The table comes first. The diagram takes what is left, if it can be drawn there."""
        width, height = self.query_one(Body).size
        if not self.result or not self._verdicts or not height:
            return
        # One height for every attack's note, so that moving the cursor moves nothing else.
        longest = max(self._verdicts, key=len).wrap(self.app.console, width)
        self.query_one("#note").styles.height = min(len(longest), _MOST_NOTE_LINES)
        beside = self.has_class("-huge") and not self._enlarged
        self.set_class(beside, "-beside")
        left = height - _TABLE_HEAD - len(self._verdicts) - self.has_class("-tall")
        fits = left >= least_height(regions_of(self.result, 0))
        self.query_one(Drawing).display = beside or self._enlarged or fits
        rows = 3 * height // 5 if beside else height
        self.query_one(FrameTable).styles.max_height = _TABLE_HEAD + 1 if self._enlarged else rows


def _title(result: MapResult) -> str:
    levels = result.thresholds.values()
    limits = ", ".join(f"{at:.4g}" for at in levels if at is not None)
    over = limits or f"{result.settings.permutations:,} permutations"
    rest = "resamples that keep the type"
    if skipped := result.measures.skipped:
        rest = f"{counted(len(skipped), 'small attack')} skipped"
    return f"Scores (chance), {look.TICK} if above {over}; {rest}"


def _score_column(frame: pd.DataFrame, score: str) -> Col:
    figures = score_figures(frame, score)
    return Col(score, cell=lambda row, _: figures(row))


def _details(result: MapResult, place: int) -> dict[str, object]:
    row = result.attacks.iloc[place]
    published = result.measures.published
    details: dict[str, object] = {
        **attack_facts(result, place),
        "Point features": row["point_features"] or "none",
        "Contextual features": row["contextual_features"] or "none",
    }
    if published and (entry := published.find(row["attack"])):
        details["In the paper"] = entry.type
    return {**details, "": "", **mapping_facts(result)}
