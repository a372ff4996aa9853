"""How firm each type is, under resampling and under other settings."""

import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Static

from hettui.api.analyses import FIRMNESS
from hettui.core.progress import Progress
from hettui.engine.mapping.firmness import INTERVAL, Firmness, assess_firmness
from hettui.engine.mapping.sensitivity import FACTORS, VARIED, scaled
from hettui.engine.mapping.settings import BootstrapSettings, FirmnessSettings, MapSettings
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.tui import look
from hettui.tui.panels.base import Panel, Repeatable
from hettui.tui.panels.mapping.base import mapping_of, nothing_scored
from hettui.tui.panels.mapping.cells import kept_cell, type_column
from hettui.tui.panels.mapping.evidence import EvidencePanel
from hettui.tui.panels.settings_bar import SettingsBar
from hettui.tui.widgets.columns import Col, Row, name_column
from hettui.tui.widgets.layout import Cautions, facts, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.firmness import firmness_cautions, firmness_view, range_text
from hettui.views.results.mapping import others_text
from hettui.views.results.mapping_words import with_meaning

_TITLE = "Resamples that keep the type, and other values of each setting that do"


class FirmnessPanel(Panel):
    """The bootstrap and the sensitivity analysis of a mapping."""

    HELP = (
        "Kept is the share of block-bootstrap resamples in which an attack keeps its type. An"
        " attack that lies in few blocks is much the same in every resample.\n\n"
        "The next three columns try four other values of a setting, from half to twice the present"
        " one, and count those that keep the type. The lower table lists each trial.\n\n"
        "Enter opens the evidence; on a trial, under that trial's setting."
    )
    SETTINGS = (BootstrapSettings, MapSettings)
    DEFAULT_CSS = """
    FirmnessPanel {
        Static { height: auto; }
        #attacks { height: auto; max-height: 9; }
        #trials { height: 1fr; }
        #listing { height: auto; }
        &.-tall #attacks { max-height: 14; margin-bottom: 1; }
        &.-tall #resampled { margin-bottom: 1; }
        &.-huge #body { layout: horizontal; }
        &.-huge #listing { width: 4fr; height: 1fr; margin-right: 2; }
        &.-huge #attacks { max-height: 75%; }
        &.-huge #trials { width: 3fr; }
    }
    """
    result: Firmness | None = None

    def __init__(self) -> None:
        super().__init__("Firmness")

    def compose(self) -> ComposeResult:
        yield SettingsBar(BootstrapSettings)
        yield Cautions()
        with Container(id="body"):
            with Container(id="listing"):
                yield titled(FrameTable(id="attacks"), _TITLE)
                yield Static(id="resampled")
            yield titled(FrameTable(id="trials"), "")

    def compute(self) -> None:
        dataset = self.dataset
        mapped = MapSettings.of(self.settings(MapSettings), rule="paper")
        settings = FirmnessSettings.of(mapped, self.settings(BootstrapSettings))

        def work(progress: Progress) -> Firmness:
            mapping = mapping_of(dataset, mapped, progress)
            return assess_firmness(dataset.flows, settings, progress, mapping=mapping)

        self.run(work, self._draw)

    def view(self) -> View | None:
        return firmness_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.headless("firmness", self.result.settings) if self.result else None

    def repeatable(self) -> Repeatable | None:
        return self.repeating(FIRMNESS, self.result)

    def on_frame_table_highlighted(self, moved: FrameTable.Highlighted) -> None:
        if not self.result or moved.table.id != "attacks":
            return
        row = moved.row
        trials = self.result.sensitivity
        ranges = (f"{x} {range_text(row[f'{x}_low'], row[f'{x}_high'])}" for x in SCORE_NAMES)
        resampled = {
            "Type": with_meaning(row["type"]),
            "Others give": others_text(row["other_types"]) or "no other type",
            f"Middle {INTERVAL}%": ", ".join(ranges)
            if row["resamples"]
            else "no resample scores it",
        }
        self.query_one("#resampled", Static).update(facts(resampled))
        table = titled(
            self.query_one("#trials", FrameTable), f"{row['attack']} under other settings"
        )
        table.show(trials[trials["attack"] == row["attack"]], _TRIAL_COLUMNS)

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if self.result:
            row = chosen.row
            now = self.result.settings
            trial = scaled(now, row["setting"], row["factor"]) if "factor" in row else now
            changes = {name: at for name, at in vars(trial).items() if at != getattr(now, name)}
            self.push(EvidencePanel(row["attack"], None, rule="paper", **changes))

    def _draw(self, result: Firmness) -> None:
        self.result = result
        if result.attacks.empty:
            self.show_empty(nothing_scored(self, result.mapping))
            return
        by_paper = self.settings(MapSettings).rule == "paper"
        other_rule = [] if by_paper else ["These are the types under the paper's rule."]
        self.query_one(Cautions).show([*other_rule, *firmness_cautions(result)])
        names = result.mapping.type_names
        columns = [
            name_column("attack"),
            type_column(names),
            Col("kept", cell=kept_cell),
            *(_trials_column(result.sensitivity, name) for name in VARIED),
            Col("blocks", optional=True),
        ]
        self.query_one("#attacks", FrameTable).show(result.attacks.assign(type=names), columns)


def _trials_column(trials: pd.DataFrame, setting: str) -> Col:
    others = trials[(trials["setting"] == setting) & (trials["factor"] != 1)]
    counts = others.groupby("attack")["kept"].sum().to_dict()
    tried = len(FACTORS) - 1

    def cell(row: Row, _: int) -> Text:
        kept = counts[row["attack"]]
        return Text(f"{kept} of {tried}", look.WARNING if kept < tried else "")

    return Col(setting, setting.replace("_", "-"), cell, right=True)


def _outcome(row: Row, _: int) -> Text:
    if row["factor"] == 1:
        return Text("as set now", look.MUTED)
    return Text("the same", look.GOOD) if row["kept"] else Text(row["type"], look.WARNING)


_TRIAL_COLUMNS: tuple[Col | str, ...] = (
    Col("setting", cell=lambda row, _: row["setting"].replace("_", "-")),
    Col("value", cell=lambda row, _: f"{row['value']:g}", right=True),
    *SCORE_NAMES,
    Col("type", cell=_outcome),
)
