"""The kinds of chart. Each says what is shown, in plain text and numbers; `figures` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hettui.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Chart:
    """What every kind has."""

    name: str
    """Chooses it among its view's charts, and names its file."""
    title: str
    _: KW_ONLY
    note: str = ""
    """What a reader must know and cannot see, such as what was left out."""


@dataclass(frozen=True, eq=False)
class NoChart(Chart):
    """Stands where a chart cannot be drawn, to tell whoever asks for it why."""

    @classmethod
    def because(cls, cause: str) -> "NoChart":
        """`cause` is a clause, and becomes the note."""
        return cls("", "", note=cause)


@dataclass(frozen=True, eq=False)
class BarSeries:
    """One quantity of a bar chart, with a value for each label."""

    name: str
    values: Sequence[float]
    texts: Sequence[str]
    """The values, written out."""
    thresholds: Sequence[float] = ()
    passes: Sequence[bool] | None = None
    """Which bars are solid. By default, all."""
    chances: Sequence[float] = ()
    intervals: Sequence[tuple[float, float]] = ()
    most: float = 0.0
    """The scale reaches at least this far."""

    @property
    def scale(self) -> float:
        """The value of a bar of full length."""
        highs = [high for _, high in self.intervals]
        every = np.array([*self.values, *self.thresholds, *self.chances, *highs], float)
        return float(every[np.isfinite(every)].max(initial=self.most)) or 1.0

    @property
    def solid(self) -> Sequence[bool]:
        """Whether each bar is solid."""
        return [True] * len(self.values) if self.passes is None else self.passes


@dataclass(frozen=True, eq=False)
class Bars(Chart):
    """A line per label, and each series beside the last."""

    labels: Sequence[str]
    series: Sequence[BarSeries]
    interval: str = "95% interval"


@dataclass(frozen=True, eq=False)
class Strips(Chart):
    """A line per label, showing a quantity along the data. Each line has its own scale."""

    labels: Sequence[str]
    heights: Floats
    texts: Sequence[str]
    """A figure for each line, which gives its scale."""
    span: tuple[float, float]
    axis: str
    is_time: bool = False
    """Whether `span` is in seconds since 1970."""
    cursor: float | None = None

    @property
    def shares(self) -> Floats:
        """Each height as a share of the greatest on its line."""
        peaks = self.heights.max(axis=1, keepdims=True, initial=0)
        return np.asarray(self.heights / np.where(peaks > 0, peaks, 1))


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, with any band around it."""

    name: str
    x: ArrayLike
    y: ArrayLike
    band: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None
    """Its places across, and its low and high edge at each."""
    is_guide: bool = False
    """Whether it is only there to compare with, as chance is."""
    has_marks: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    """Points of one kind."""

    name: str
    x: ArrayLike
    y: ArrayLike
    mark: Literal["dot", "ring", "cross", "solid"]


@dataclass(frozen=True, eq=False)
class Plot(Chart):
    """Lines and points on two axes. Later ones lie on top."""

    x_axis: str
    y_axis: str
    lines: Sequence[Line] = ()
    points: Sequence[Points] = ()
    is_unit: bool = False
    """Whether both axes run from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Heat(Chart):
    """A shaded matrix. The names of its index and columns label the axes."""

    values: pd.DataFrame
    texts: Sequence[Sequence[str]]
    """What each cell says, where there is room."""
    measure: str
    scale: tuple[float, float] = (0.0, 1.0)
    """The values that are lightest and darkest."""


@dataclass(frozen=True, eq=False)
class Region:
    """A part of a three-set diagram."""

    name: str
    members: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Venn(Chart):
    """Three sets, and what lies in each of their eight regions."""

    sets: Sequence[str]
    regions: Mapping[tuple[bool, ...], Region]
    """By whether they are inside each set."""
