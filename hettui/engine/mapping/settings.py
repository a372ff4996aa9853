"""The mapping's constants. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Literal

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class ScoreSettings(Settings):
    """What the passes over the data depend on."""

    sigmas: float = setting(
        2.0, "Point: standard deviations from the normal mean that count.", above=0
    )
    collective_window: int = setting(
        100, "Collective: rows to look at on each side.", least=1, most=1_000_000
    )
    context_window: int = setting(
        15, "Contextual: normal rows to compare with on each side.", least=2, most=1_000
    )
    context_sigmas: float = setting(2.0, "Contextual: the mean z that counts.", above=0)
    min_rows: int = setting(10, "Skip classes with fewer rows.", least=1)
    trim: float = setting(
        0.01, "Fragility: the share of highest z values to do without.", least=0, most=0.5
    )
    count_constant: bool = setting(
        False, "Count a constant column as deviating, as the paper's CIC-IDS2017 table seems to."
    )


@dataclass(frozen=True)
class RuleSettings(Settings):
    """What turns measurements into types. Changing these needs no pass over the data."""

    majority: float = setting(
        0.5, "Point: a feature counts when more than this share of rows lie out.", least=0, most=1
    )
    threshold_floor: float = setting(
        12.5, "The least point and contextual threshold.", least=0, most=100
    )
    threshold_share: float = setting(
        0.9, "Point and contextual thresholds, as a share of the mean score.", least=0
    )
    point_threshold: float | None = setting(None, "Fix the point threshold.", least=0, most=100)
    collective_threshold: float = setting(20.0, "The collective threshold.", least=0)
    contextual_threshold: float | None = setting(
        None, "Fix the contextual threshold.", least=0, most=100
    )


@dataclass(frozen=True)
class PaperSettings(RuleSettings, ScoreSettings):
    """The whole method, with thresholds set as the paper sets them."""


@dataclass(frozen=True)
class MapSettings(PaperSettings):
    """The paper's constants, and the rule that sets the thresholds."""

    SECTION = "map"

    rule: Literal["paper", "permutation"] = setting(
        "paper", "Set thresholds as the paper does, or by a permutation test for each attack."
    )
    permutations: int = setting(99, "Chance levels: draws to make.", least=1, most=9_999)
    alpha: float = setting(0.05, "A score beats chance if p is at most this.", above=0, most=0.5)
    seed: int = setting(0, "The seed of the resamples and of the chance draws.", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.critical_rank:
            raise SettingError(
                f"{self.permutations:,} permutations cannot reach alpha {self.alpha:g}. "
                "Make more, or raise alpha."
            )
        if self.rule == "paper":
            return
        for spec in RuleSettings.specs():
            if "threshold" in spec.name and getattr(self, spec.name) != spec.default:
                raise SettingError(
                    f"{spec.option[2:]} belongs to the paper's rule; "
                    "the permutation rule finds its own thresholds."
                )

    @property
    def for_passes(self) -> "MapSettings":
        """Equal for any two settings under which the passes over the data give the same."""
        return MapSettings.of(ScoreSettings.of(self), seed=self.seed)

    @property
    def critical_rank(self) -> int:
        """A score has p <= alpha when it beats the draw of this rank, counted from the top."""
        return int(round(self.alpha * (self.permutations + 1), 9))


@dataclass(frozen=True)
class ExplainSettings(MapSettings):
    """A mapping's settings, and the attack to explain."""

    attack: str | None = setting(None, "The attack to explain.", metavar="NAME")
    bins: int = setting(12, "The most bins in a feature's distribution.", least=2, most=100)


@dataclass(frozen=True)
class BootstrapSettings(Settings):
    """The size and the seed of the block bootstrap."""

    SECTION = "bootstrap"

    resamples: int = setting(200, "Bootstrap resamples to draw.", least=1, most=5_000)
    blocks: int = setting(100, "Blocks of consecutive rows to resample.", least=2, most=1_000)
    seed: int = setting(0, "The seed of the resamples.", least=0)


@dataclass(frozen=True)
class FirmnessSettings(BootstrapSettings, PaperSettings):
    """The paper's constants, and the bootstrap that tests them."""
