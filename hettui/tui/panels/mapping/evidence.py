"""Why one attack has its type, and the way on to its flows."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Static

from hettui.api.analyses import EXPLAIN
from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.mapping.evidence import Evidence, explain_attack, rows_in_bin
from hettui.engine.mapping.positions import class_rows, in_runs_of, with_neighbours
from hettui.engine.mapping.settings import ExplainSettings, MapSettings
from hettui.flows.labels import NORMAL
from hettui.tui import look
from hettui.tui.panels.base import Panel, Repeatable
from hettui.tui.panels.mapping import cells
from hettui.tui.panels.mapping.base import mapping_of
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row, name_column
from hettui.tui.widgets.layout import Cautions, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.document import View
from hettui.views.results.evidence import (
    bin_shares,
    bin_text,
    evidence_cautions,
    evidence_view,
    feature_text,
)
from hettui.views.results.mapping_words import attack_rows, with_meaning
from hettui.views.text import literal, share_text

_SHORT_SCREEN_BINS = 8
_TALL_SCREEN_BINS = 14
_FEATURES_TITLE = "Mean±spread, rows far from normal, and z against the normal rows nearby"


class EvidencePanel(Panel):
    """One attack's features, their distributions and its runs."""

    HELP = (
        "For each feature: the mean and spread of normal rows and of the attack's (for text, of its"
        " codes); the share of the attack's rows that are outlying, or far from all normal rows;"
        " and z, their mean distance in standard deviations from the normal rows just before and"
        " just after. Flat is the share of those windows that hold one value, which gives z = 0. A"
        " row is out of context when its z is high on both sides.\n\n"
        "The distributions share their bins, which hold similar numbers of rows and so differ in"
        " width.\n\n"
        "Enter on a feature opens the attack's flows, marked, with their normal neighbours on each"
        " side. On a bin it opens the flows in that bin, and on a length the runs of that length."
    )
    SETTINGS = (MapSettings,)
    DEFAULT_CSS = """
    EvidencePanel {
        Static { height: auto; }
        #listing { height: 2fr; min-height: 6; }
        #features { height: 1fr; }
        #note { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
        #charts { layout: horizontal; height: 3fr; max-height: 10; }
        #bins { width: 1fr; height: 1fr; }
        #runs { width: 20; height: 1fr; margin-left: 2; }
        &.-tall #charts { max-height: 16; }
        &.-wide #runs { width: 34; }
        &.-huge #body { layout: horizontal; }
        &.-huge #listing { width: 1fr; height: 100%; }
        &.-huge #charts { layout: vertical; width: 1fr; max-height: 100%; margin-left: 2; }
        &.-huge #bins { height: auto; min-height: 10; }
        &.-huge.-tall #bins { min-height: 17; }
        &.-huge #runs { width: 1fr; margin-left: 0; }
    }
    """
    result: Evidence | None = None

    def __init__(self, attack: str, feature: str | None = None, **changes: object) -> None:
        """It opens on `feature`. `changes` to the settings hold for this panel alone."""
        super().__init__(attack)
        self._attack = attack
        self._feature = feature
        self._changes = changes

    def compose(self) -> ComposeResult:
        yield Static(id="scores")
        yield Cautions()
        with Container(id="body"):
            with Container(id="listing"):
                yield titled(FrameTable(id="features"), _FEATURES_TITLE)
                yield Static(id="note")
            with Container(id="charts"):
                yield titled(FrameTable(id="bins"), "")
                yield titled(FrameTable(id="runs"), "Runs of rows")

    def compute(self) -> None:
        dataset = self.dataset
        mapped = MapSettings.of(self.settings(MapSettings), **self._changes)
        bins = _TALL_SCREEN_BINS if self.has_class("-tall") else _SHORT_SCREEN_BINS
        settings = ExplainSettings.of(mapped, attack=self._attack, bins=bins)

        def work(progress: Progress) -> Evidence:
            mapping = mapping_of(dataset, mapped, progress)
            return explain_attack(dataset.flows, settings, progress, mapping=mapping)

        self.run(work, self._draw)

    def view(self) -> View | None:
        return evidence_view(self.result) if self.result else None

    def command(self) -> list[str] | None:
        return self.headless("explain", self.result.settings) if self.result else None

    def repeatable(self) -> Repeatable | None:
        return self.repeating(EXPLAIN, self.result)

    def on_frame_table_highlighted(self, moved: FrameTable.Highlighted) -> None:
        if self.result and moved.table.id == "features":
            self._feature = moved.row["feature"]
            self.query_one("#note", Static).update(literal(feature_text(moved.row, self.result)))
            bins = bin_shares(self.result).query("feature == @self._feature")
            table = titled(self.query_one("#bins", FrameTable), f"Distribution of {self._feature}")
            table.show(bins, _bin_columns(bins))

    def on_frame_table_chosen(self, chosen: FrameTable.Chosen) -> None:
        if not self.result:
            return
        flows = self.flows
        row = chosen.row
        frame = chosen.table.frame
        context = self.result.settings.context_window

        def in_context(rows: Ints, progress: Progress) -> tuple[Ints, Ints]:
            if chosen.table.id == "runs":
                rows = in_runs_of(rows, row["shortest"], row["longest"])
            return with_neighbours(flows, rows, context, progress), rows

        def in_bin(rows: Ints, progress: Progress) -> tuple[Ints, Ints]:
            assert frame is not None
            own, normal = (
                rows_in_bin(flows, some, frame, chosen.position, progress)
                for some in (rows, class_rows(flows, NORMAL, progress))
            )
            return np.sort(np.concatenate([own, normal])), own

        if chosen.table.id == "bins":
            self._open(f"{row['feature']} {bin_text(row)}", in_bin)
        else:
            self._open(f"{context:,} neighbours a side", in_context)

    def _open(self, title: str, find: Callable[[Ints, Progress], tuple[Ints, Ints]]) -> None:
        """`find` takes the attack's rows, and gives the rows to list and those to mark."""
        flows = self.flows
        label = flows.classes.names.index(self._attack)
        self.run(
            lambda progress: find(class_rows(flows, label, progress), progress),
            lambda found: self.show_flows(found[0], title, found[1]),
            slot="flows",
        )

    def left(self) -> None:
        self.cancel("flows")

    def _draw(self, result: Evidence) -> None:
        self.result = result
        feature = self._feature
        self.query_one("#scores", Static).update(_summary(result))
        self.query_one(Cautions).show(evidence_cautions(result))
        table = self.query_one("#features", FrameTable)
        flat = result.features[["flat_prior", "flat_post"]].mean(axis=1) / result.scores["rows"]
        table.show(result.features.assign(flat=flat), _FEATURE_COLUMNS)
        if feature is not None:
            table.select(result.features["feature"].tolist().index(feature))
        runs = result.runs.assign(share=result.runs["rows"] / result.scores["rows"])
        self.query_one("#runs", FrameTable).show(runs, _RUN_COLUMNS)


def _summary(result: Evidence) -> Text:
    row = attack_rows(result.mapping)[result.place]
    kept = f", kept {share_text(row['kept'])}"
    runs = int(result.runs["runs"].sum())
    rows = (f"  {counted(row['rows'], 'row')} in {counted(runs, 'run')}", look.MUTED)
    heading = Text.assemble((with_meaning(row["type"]), "bold"), kept, rows)
    scores = (
        Text.assemble(
            cells.pass_mark(row, score),
            f" {score} {row[score]:.1f}",
            (f" ({'chance ' * (score == 'point')}{row[f'{score}_chance']:.1f})", look.MUTED),
        )
        for score in cells.COLOURS
    )
    return Text.assemble(heading, "\n", Text("  ").join(scores))


def _bin_columns(bins: pd.DataFrame) -> list[Col]:
    full = bins[["normal", "attack"]].to_numpy().max()

    def group(name: str, colour: str) -> Col:
        def cell(row: Row, width: int) -> Text:
            figure = share_text(row[name]) if row[name] else ""
            return Text(f"{figure:>4} ") + bar(row[name] / full, width - 5, colour)

        return Col(name, cell=cell, width=12, grow=36)

    return [
        Col("low", "values", lambda row, _: bin_text(row)),
        group("normal", look.NORMAL),
        group("attack", look.ATTACK),
    ]


def _spread_column(group: str) -> Col:
    def cell(row: Row, _: int) -> Text:
        mean, std = (cells.short(row[f"{group}_{moment}"]) for moment in ("mean", "std"))
        return Text.assemble(f"{mean:>5}", (f"±{std:<5}", look.MUTED))

    return Col(f"{group}_mean", f"{group:^11}", cell, right=True)


def _lengths(row: Row, _: int) -> str:
    return "–".join(dict.fromkeys(cells.short(row[end]) for end in ("shortest", "longest")))


_FEATURE_COLUMNS = (
    name_column("feature"),
    Col("counts_as", "as", cells.component_cell, width=7, grow=3),
    _spread_column("normal"),
    _spread_column("attack"),
    cells.share_column("deviating_share", "outlying"),
    cells.short_column("prior_z", "z before"),
    cells.short_column("post_z", "after"),
    cells.share_column("flat", "flat", optional=True),
    cells.share_column("out_of_context_share", "out of context", optional=True),
)
_RUN_COLUMNS = (
    Col("shortest", "length", _lengths, right=True),
    Col("runs"),
    Col(
        "share",
        "rows",
        lambda row, width: cells.share_bar(row["share"], width, look.COLLECTIVE),
        width=4,
        grow=36,
        optional=True,
    ),
)
