"""The replay's constants. The defaults are the paper's."""

from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting


class Density(NamedTuple):
    """DBSCAN's two parameters."""

    eps: float
    min_pts: int


PAPER_DENSITIES = (Density(3.0, 10), Density(1.5, 2), Density(1.5, 5), Density(0.95, 2))
_MOST_EPS = 1_000_000
_MOST_MIN_PTS = 1_000
_MOST_DENSITIES = 400


@dataclass(frozen=True)
class WindowSettings(Settings):
    """What a replay and a sweep have in common."""

    window: int = setting(1000, "Flows in a window.", least=1, most=50_000)
    slide: int = setting(10, "Flows that the window moves by.", least=1, most=10**9)
    mode: Literal["window", "collective"] = setting(
        "window", "Judge every flow of each window, or report each slide's new flows as a batch."
    )
    strict_normal: bool = setting(
        False, "Collective mode: keep noise out of the normal window, as the paper words it."
    )
    min_loading: float = setting(
        0.05, "Keep features with this loading on the first principal component.", least=0, most=1
    )
    sample: float = setting(1.0, "Take this share of each class, in order.", above=0, most=1)
    seed: int = setting(0, "The seed for --sample.", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strict_normal and self.mode != "collective":
            raise SettingError("strict-normal needs mode collective.")
        if self.mode == "collective" and self.slide >= self.window:
            raise SettingError("In collective mode, slide must be less than window.")


@dataclass(frozen=True)
class ReplaySettings(WindowSettings):
    """The windows, and one density to cluster them at."""

    SECTION = "replay"

    eps: float = setting(3.0, "DBSCAN's radius, inclusive.", above=0, most=_MOST_EPS)
    min_pts: int = setting(
        10, "DBSCAN's minPts, counting the flow itself.", least=1, most=_MOST_MIN_PTS
    )

    @property
    def density(self) -> Density:
        """eps and minPts together."""
        return Density(self.eps, self.min_pts)


@dataclass(frozen=True)
class SweepSettings(WindowSettings):
    """The windows, and a grid of densities to try."""

    SECTION = "sweep"

    eps: tuple[float, ...] = setting((), "A radius to try.", above=0, most=_MOST_EPS)
    min_pts: tuple[int, ...] = setting((), "A minPts to try.", least=1, most=_MOST_MIN_PTS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.densities) > _MOST_DENSITIES:
            raise SettingError(f"A sweep takes at most {_MOST_DENSITIES} pairs of eps and min-pts.")

    @property
    def densities(self) -> tuple[Density, ...]:
        """The paper's four, or else a grid in which the paper's values fill an empty axis."""
        if not (self.eps or self.min_pts):
            return PAPER_DENSITIES
        radii = self.eps or sorted(paper.eps for paper in PAPER_DENSITIES)
        sizes = self.min_pts or sorted(paper.min_pts for paper in PAPER_DENSITIES)
        return tuple(dict.fromkeys(Density(*pair) for pair in product(radii, sizes)))


def replay_at(settings: WindowSettings, density: Density) -> ReplaySettings:
    """The settings of one replay of a sweep."""
    return ReplaySettings(**{**vars(settings), **density._asdict()})
