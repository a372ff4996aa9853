"""What stands around the transfer heat map."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Static
from textual_plot import NumericAxisFormatter

from hettui.engine.transfer.attacks import AttackTransfer
from hettui.engine.transfer.remedies import RETRAINING
from hettui.engine.transfer.scenarios import NetworkTransfer
from hettui.tui import look
from hettui.tui.panels.models.plot import Plot
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, measure_column
from hettui.tui.widgets.layout import Drawing, titled
from hettui.tui.widgets.table import FrameTable
from hettui.views.results.transfer import HEADINGS, verdict
from hettui.views.text import literal, measure_text, share_text


def _bar(name: str, most: float, colour: str = look.ACCENT) -> Col:
    def draw(row: dict[str, float], width: int) -> Text:
        return bar(row[name] / (most or 1), width, colour)

    return Col(name, "", draw, width=4, grow=24, optional=True)


class OwnAgainstExternal(Drawing):
    """The paper's Figure 9: two bars for each network, on the heat map's lines."""

    def fill(self, result: NetworkTransfer) -> None:
        errors = result.networks[["own_mse", "external_mse"]].to_numpy()
        most = np.nanmax(errors) or 1.0

        def draw(width: int, _: int) -> Text:
            room = max(width // 2 - 8, 1)
            lines = [Text(f"{'own':<{room + 8}}external", look.MUTED)]
            for pair in errors:
                halves = [
                    Text.assemble(f"{measure_text(error):>6} ", bar(error / most, room, colour))
                    for error, colour in zip(pair, (look.NORMAL, look.ATTACK), strict=True)
                ]
                lines.append(Text(" ").join(halves))
            return Text("\n").join(lines)

        self.show(draw)


class NetworkDetails(Vertical):
    """For one network: what helps there, and what moved."""

    DEFAULT_CSS = """
    NetworkDetails #remedies { max-height: 70%; }
    """

    def compose(self) -> ComposeResult:
        yield FrameTable(opens=False, empty="None were tried.", id="remedies")
        with Horizontal():
            yield FrameTable(opens=False, id="drift")
            yield titled(Plot("beside"), "MSE against local flows retrained with")

    def show(self, result: NetworkTransfer, network: str) -> None:
        home, first = result.drift.iloc[0][["train", "test"]]
        network = first if network == home else network
        remedies = result.remedies[result.remedies["test"] == network]
        table = titled(self.query_one("#remedies", FrameTable), f"Remedies on {network}")
        table.styles.height = len(remedies) + 2
        gap = Col("gap_closed", "gap closed", lambda r, _: share_text(r["gap_closed"]), right=True)
        errors = measure_column("mse", "MSE"), _bar("mse", remedies["mse"].max(), look.ATTACK)
        local = Col("local_labels", "local labels")
        table.show(remedies, ["remedy", local, *errors, measure_column("auc", "ROC-AUC"), gap])
        titled(self.query_one("#drift", FrameTable), f"Moved most since {home}").show(
            result.drift[result.drift["test"] == network],
            [
                *("feature", "shift", _bar("shift", 1)),
                Col("normal_shift", "in normal"),
                Col("typical_train", "was", right=True, optional=True),
                Col("typical_test", "became", right=True, optional=True),
            ],
        )
        self._plot(remedies[remedies["remedy"] == RETRAINING])

    def _plot(self, curve: pd.DataFrame) -> None:
        """The amounts are evenly spaced, as on a log scale that has room for 0."""
        plot = self.query_one(Plot)
        plot.clear()
        if len(curve) > 1 and not math.isnan(most := curve["mse"].max()):
            steps = list(range(len(curve)))
            errors = curve["mse"].tolist()
            plot.line(errors)
            plot.scatter(steps, errors, marker=look.MARKERS[0], marker_style=look.ATTACK)
            plot.set_ylimits(0, 1.05 * most or 1)
            plot.set_xlimits(-0.1, len(curve) - 0.9)
            plot.set_x_formatter(_Amounts(curve["local_labels"].tolist()))


class _Amounts(NumericAxisFormatter):
    def __init__(self, amounts: list[int]) -> None:
        self.amounts = amounts

    def get_ticks(self, min_: float, max_: float, max_ticks: int = 8) -> list[float]:
        return list(range(len(self.amounts)))

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [f"{self.amounts[int(tick)]:,}" for tick in ticks]


class AttackDetails(Vertical):
    """The permutation test's answer, and the types that it rests on."""

    DEFAULT_CSS = "AttackDetails Static { height: auto; }"

    def compose(self) -> ComposeResult:
        yield titled(Static(), "Do attacks of one type detect each other better?")
        yield titled(FrameTable(opens=False), "Anomaly types")

    def show(self, result: AttackTransfer) -> None:
        self.query_one(Static).update(literal(verdict(result)))
        self.query_one(FrameTable).show(result.attacks.rename(columns=HEADINGS))
