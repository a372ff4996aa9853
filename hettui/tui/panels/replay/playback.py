"""Playing a replay: its frames, made off screen, and the keys that move through them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.replay.result import ReplayResult
from hettui.engine.replay.window import Window, open_window
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.dialogs.questions import Ask
from hettui.tui.keys import key
from hettui.tui.panels.base import Panel
from hettui.tui.panels.pacing import Pacer

_ROWS_FOR_SCALE = 5_000
_ROLES_SHOWN = (Role.SOURCE, Role.DESTINATION, Role.DESTINATION_PORT, Role.PROTOCOL)


@dataclass(frozen=True, eq=False)
class WindowFrame:
    """All that is drawn of one window."""

    window: Window
    plot: Floats
    """Each flow's place on the two fixed axes, from 0 to 1."""
    clusters: Ints
    attack: Bools
    counts: Confusion | None
    so_far: Confusion | None
    flagged: pd.DataFrame


class Playback:
    """A finished replay, with the fixed axes that its windows are drawn on."""

    def __init__(self, run: ReplayResult, whole: Flows) -> None:
        """`whole` is what was replayed before any sampling."""
        self.run = run
        self._whole = whole
        spread = np.arange(0, len(run.flows), len(run.flows) // _ROWS_FOR_SCALE + 1)
        projected = run.space.projected(run.space.points(run.flows, spread))
        self._low, high = np.quantile(projected, [0.001, 0.999], axis=0)
        self._span = np.where(high > self._low, high - self._low, 1)
        self._arrivals = _attack_arrivals(run)

    def frame(self, index: int) -> WindowFrame:
        """Cluster and project one window. Call it off the interface's thread."""
        run = self.run
        window = open_window(self.run, index)
        labels = run.flows.labels(window.rows)
        return WindowFrame(
            window=window,
            plot=((run.space.projected(window.points) - self._low) / self._span).clip(0, 1),
            clusters=window.clusters(),
            attack=(labels != NORMAL) & run.scored,
            counts=run.confusion(index, index + 1) if run.scored else None,
            so_far=run.confusion(0, index + 1) if run.scored else None,
            flagged=_flagged_table(run.flows, window.rows[window.flagged]),
        )

    def next_attack(self, index: int, direction: int) -> int | None:
        """The nearest window in that direction that takes in a new attack flow."""
        found = self._arrivals[(self._arrivals - index) * direction > 0][::direction]
        return int(found[0]) if len(found) else None

    def in_dataset(self, rows: Ints) -> Ints:
        """Positions among the replayed flows, as positions in the whole dataset."""
        sampled = self.run.flows.selection
        whole = self._whole.selection
        if sampled is None or sampled is whole:
            return rows
        return sampled[rows] if whole is None else np.searchsorted(whole, sampled[rows])


def _attack_arrivals(run: ReplayResult) -> Ints:
    if not run.scored:
        return np.zeros(0, np.int64)
    first, stop = run.layout.holding(np.flatnonzero(run.flows.labels() != NORMAL))
    return np.unique(first[first < stop])


def _flagged_table(flows: Flows, rows: Ints) -> pd.DataFrame:
    columns = [column.name for role in _ROLES_SHOWN if (column := flows.with_role(role))]
    table = flows.frame(rows, columns).drop(columns=["row", "class"], errors="ignore")
    if flows.labelled:
        table.insert(0, "class", np.array(flows.classes.names)[flows.labels(rows)])
    return table.reset_index()


_SPEEDS = (1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 100_000)
_LEAP = 0.05
_SEEKING = "seek"


class PlaybackPanel(Panel):
    """Keeps the position. A subclass draws the frames."""

    BINDINGS = [  # noqa: RUF012
        key("replay.play", "space", "play", "play", "Play or pause", True),
        key("replay.step", "right,l", "step(1)", "step", "Step to the next window", True),
        key("replay.step-back", "left,h", "step(-1)", "step back", "Step to the window before"),
        key(
            "replay.attack",
            "n",
            "attack(1)",
            "attack",
            "Jump to the next window with a new attack",
            True,
        ),
        key(
            "replay.attack-before",
            "N",
            "attack(-1)",
            "attack before",
            "Jump back to a window with a new attack",
        ),
        key("replay.seek", "/", "seek", "seek", "Go to a window by number or percent", True),
        key("replay.leap", "]", "leap(1)", "leap", "Leap 5% ahead"),
        key("replay.leap-back", "[", "leap(-1)", "leap back", "Leap 5% back"),
        key("replay.faster", "+,=", "speed(1)", "faster", "Play faster"),
        key("replay.slower", "-", "speed(-1)", "slower", "Play slower"),
    ]
    playback: Playback | None = None

    def __init__(self) -> None:
        super().__init__()
        self._pacer = Pacer(self, self._advance)
        self._position = 0.0
        self._speed = _SPEEDS.index(10)

    def draw(self, frame: WindowFrame) -> None:
        """Show a window."""

    def draw_state(self) -> None:
        """Show `state_text`, which has changed."""

    @property
    def state_text(self) -> str:
        """Playing or paused, and the speed."""
        state = f"{look.RIGHT} Playing" if self._pacer.playing else f"{look.PAUSE} Paused"
        return f"{state} {look.DOT} {_SPEEDS[self._speed]:,} windows/s"

    def load(self, playback: Playback, frame: WindowFrame) -> None:
        """Take a new replay, and show this frame of it."""
        self.cancel(_SEEKING)
        self.playback = playback
        self._position = frame.window.index
        self.draw(frame)

    def left(self) -> None:
        self._pause()

    def action_play(self) -> None:
        if self._pacer.playing or not self.playback or self.covered:
            self._pause()
            return
        if self._position >= self._last:
            self._go_to(0)
        self._pacer.play()
        self.draw_state()

    def action_step(self, windows: int) -> None:
        self._pause()
        self._move(windows)

    def action_leap(self, direction: int) -> None:
        self._move(direction * max(round(_LEAP * self._last), 1))

    def action_speed(self, change: int) -> None:
        self._speed = min(max(self._speed + change, 0), len(_SPEEDS) - 1)
        self.draw_state()

    def action_attack(self, direction: int) -> None:
        if not self.playback:
            return
        self._pause()
        if (found := self.playback.next_attack(int(self._position), direction)) is None:
            self.notify(f"No labelled attack arrives {'later' if direction > 0 else 'earlier'}.")
        else:
            self._go_to(found)

    def action_seek(self) -> None:
        if self.playback:
            note = f"A window from 1 to {self._last + 1:,}, or a share such as 40%."
            Ask("Seek", note=note).ask(self._seek)

    @property
    def _last(self) -> int:
        return self.playback.run.layout.count - 1 if self.playback else 0

    def _move(self, windows: int) -> None:
        if self.playback and int(self._position) == (self._last if windows > 0 else 0):
            self.notify(f"This is the {'last' if windows > 0 else 'first'} window.")
        self._go_to(int(self._position) + windows)

    def _seek(self, typed: str) -> None:
        text = typed.strip()
        try:
            if text.endswith("%"):
                self._go_to(round(float(text[:-1]) / 100 * self._last))
            else:
                self._go_to(int(text.replace(",", "")) - 1)
        except (ValueError, OverflowError):
            self.notify(f"{text!r} is not a window number or a percentage.", severity="error")

    def _advance(self, seconds: float) -> None:
        target = self._position + seconds * _SPEEDS[self._speed]
        if int(target) == int(self._position):
            self._position = target
        else:
            self._go_to(target)
        if target >= self._last:
            self._pause()

    def _go_to(self, position: float) -> None:
        if playback := self.playback:
            self._position = min(max(position, 0), self._last)
            index = int(self._position)
            self.run(lambda _: playback.frame(index), self.draw, slot=_SEEKING)

    def _pause(self) -> None:
        self._pacer.pause()
        self.draw_state()
