"""The two lines at the top: the tabs, then where one is and what is open or under way."""

import shlex

from rich.text import Text
from textual import events
from textual.widget import Widget

from hettui.core.wording import counted
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.shell.navigator import Navigator
from hettui.tui.shell.tabs import TABS, Tab
from hettui.tui.state.dataset import Dataset
from hettui.tui.widgets.status import Readout, progress_bar
from hettui.views.text import literal

_LEAST_NAME = 12
_USUAL_ROOM = 36


class TabBar(Widget):
    """The tabs, each with its key."""

    def __init__(self, navigator: Navigator) -> None:
        super().__init__()
        self._navigator = navigator
        self._current: Tab | None = None

    def render(self) -> Text:
        return Text().join(self._labels())

    def follow(self) -> None:
        """Draw again if another tab is the current one."""
        if self._current is not self._navigator.tab:
            self._current = self._navigator.tab
            self.refresh()

    def on_click(self, click: events.Click) -> None:
        edge = 0
        for tab, label in zip(TABS, self._labels(), strict=True):
            edge += label.cell_len
            if click.x < edge:
                self._navigator.visit(tab)
                return

    def _labels(self) -> list[Text]:
        """The roomiest that fit. As a last resort, other tabs keep four letters each."""
        roomy = [self._label(tab, " {} ", f"{tab.title} ", "") for tab in TABS]
        if sum(map(len, roomy)) < self.size.width:
            return roomy
        labels = {tab: self._label(tab, "{}:", tab.title, " ") for tab in TABS}
        by_saving = sorted(TABS, key=lambda tab: len(tab.short) - len(tab.title))
        cuts = [(tab, tab.short) for tab in by_saving]
        cuts += [(tab, tab.short[:4]) for tab in reversed(TABS) if tab is not self._navigator.tab]
        for tab, title in cuts:
            if sum(map(len, labels.values())) - 1 > self.size.width:
                labels[tab] = self._label(tab, "{}:", title, " ")
        return list(labels.values())

    def _label(self, tab: Tab, key_form: str, title: str, gap: str) -> Text:
        key = key_form.format(self._navigator.workbench.key_of(tab.id))
        if tab is self._navigator.tab:
            return Text.assemble((key + title, f"bold reverse {look.ACCENT}"), gap)
        return Text.assemble((key, look.MUTED), title, gap)


class Breadcrumbs(Readout):
    """The way to the panel on screen, and its progress or else the dataset's name."""

    def __init__(self, navigator: Navigator) -> None:
        super().__init__()
        self._navigator = navigator

    def text(self) -> Text:
        navigator = self._navigator
        dataset = navigator.workbench.dataset
        job = _under_way(navigator.panel)
        is_altered = dataset and (dataset.flows.excluded or dataset.flows.narrowed)
        least = _USUAL_ROOM if job or is_altered else _LEAST_NAME
        left = _trail(navigator, brief=False)
        if left.cell_len + 2 + _USUAL_ROOM > self.size.width:
            left = _trail(navigator, brief=True)
        room = max(self.size.width - left.cell_len - 2, least)
        right = job or _dataset(dataset, room)
        right.truncate(room, overflow="ellipsis")
        left.truncate(max(self.size.width - right.cell_len - 2, 1), overflow="ellipsis", pad=True)
        return Text.assemble(left, "  ", right)


def _trail(navigator: Navigator, *, brief: bool) -> Text:
    titles = [navigator.tab.title, *(panel.title for panel in navigator.stack[1:])]
    trail = Text(f" {look.CRUMB} ").join(literal(title, "bold") for title in titles)
    # Settings outlive a session, so those that are not the defaults are kept in sight.
    settings = map(navigator.workbench.preferences.settings, navigator.panel.SETTINGS)
    changed = shlex.join(word for one in settings for word in one.arguments())
    notes = filter(None, [_shortcuts(navigator, brief=brief), changed])
    return Text.assemble(trail, *(literal(f"  {note}", look.WARNING) for note in notes))


def _shortcuts(navigator: Navigator, *, brief: bool) -> str:
    panel = navigator.panel
    if panel.covered or not panel.shortcuts:
        return ""
    key = navigator.workbench.key_of("app.shortcuts")
    columns = counted(len(panel.shortcuts), "shortcut")
    return f"{look.CAUTION} " + (
        f"{columns} ({key})" if brief else f"uses {columns} ({key} reruns)"
    )


def _under_way(panel: Panel) -> Text | None:
    job = next((job for job in panel.jobs.values() if job.noticeable), None)
    if job is None or panel.covered:
        return None
    return Text.assemble(progress_bar(job, 10), " ", literal(job.stage))


def _dataset(dataset: Dataset | None, room: int) -> Text:
    """Excluded columns change every result, so all else gives way to them."""
    if dataset is None:
        return Text()
    flows = dataset.flows
    parts = [dataset.source.name, counted(len(flows), "row"), *flows.narrowed]
    about = literal(f" {look.DOT} ".join(parts), look.MUTED)
    if not flows.excluded:
        fits = about.cell_len <= room or flows.narrowed
        return about if fits else literal(dataset.source.name, look.MUTED)
    without = literal(f" without {', '.join(sorted(flows.excluded))}", look.WARNING)
    if without.cell_len > room - _LEAST_NAME:
        without = literal(f" without {counted(len(flows.excluded), 'column')}", look.WARNING)
    about.truncate(room - without.cell_len, overflow="ellipsis")
    return Text.assemble(about, without)
