"""The two lines at the top: the tabs, then where one is and what is open or under way."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events

from hettui.tui import look
from hettui.tui.panels import TABS, Tab
from hettui.tui.widgets.notice import progress_bar
from hettui.tui.widgets.readout import Readout
from hettui.views.text import counted, literal

if TYPE_CHECKING:
    from hettui.tui.shell.app import Workbench


class Tabs(Readout):
    def text(self) -> Text:
        return Text().join(self._labels())

    def on_click(self, click: events.Click) -> None:
        edge = 0
        for tab, label in zip(TABS, self._labels(), strict=True):
            edge += label.cell_len
            if click.x < edge:
                self.workbench.deck.visit(tab)
                return

    def _labels(self) -> list[Text]:
        """The roomiest that fit. As a last resort, other tabs keep four letters each."""
        roomy = [self._label(tab, " {} ", f"{tab.title} ", "") for tab in TABS]
        if sum(map(len, roomy)) < self.size.width:
            return roomy
        tight = [self._label(tab, "{}:", tab.short or tab.title, " ") for tab in TABS]
        if sum(map(len, tight)) - 1 <= self.size.width:
            return tight
        return [
            label if tab is self.workbench.deck.tab else self._label(tab, "{}:", tab.title[:4], " ")
            for tab, label in zip(TABS, tight, strict=True)
        ]

    def _label(self, tab: Tab, key_form: str, title: str, gap: str) -> Text:
        key = key_form.format(self.workbench.key_of(tab.id))
        if tab is self.workbench.deck.tab:
            return Text.assemble((key + title, f"bold reverse {look.ACCENT}"), gap)
        return Text.assemble((key, look.MUTED), title, gap)


class Context(Readout):
    def text(self) -> Text:
        workbench = self.workbench
        left = _trail(workbench)
        right = _under_way(workbench) or _dataset(workbench)
        right.truncate(max(self.size.width - left.cell_len - 2, 36), overflow="ellipsis")
        left.truncate(max(self.size.width - right.cell_len - 2, 1), overflow="ellipsis", pad=True)
        return Text.assemble(left, "  ", right)


def _trail(workbench: Workbench) -> Text:
    deck = workbench.deck
    titles = [deck.tab.title, *(panel.title for panel in deck.stack[1:])]
    trail = Text(f" {look.CRUMB} ").join(literal(title, "bold") for title in titles)
    # Settings outlive a session, so those that are not the defaults are kept in sight.
    changed = [
        w for k in deck.panel.SETTINGS for w in workbench.preferences.settings(k).arguments()
    ]
    return Text.assemble(
        trail, literal("  " + shlex.join(changed) if changed else "", look.WARNING)
    )


def _under_way(workbench: Workbench) -> Text | None:
    panel = workbench.deck.panel
    job = next((job for job in panel.jobs.values() if job.noticeable), None)
    if job is None or panel.covered:
        return None
    return Text.assemble(progress_bar(job, 10), " ", literal(job.stage))


def _dataset(workbench: Workbench) -> Text:
    if workbench.dataset is None:
        return Text()
    flows = workbench.dataset.flows
    parts = [workbench.dataset.source.name, counted(len(flows), "row"), *flows.narrowed]
    return literal(f" {look.DOT} ".join(parts), look.MUTED)
