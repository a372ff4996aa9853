"""What a user can set about a transfer test."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from hettui.core.errors import SettingError
from hettui.core.settings import items_of, setting
from hettui.engine.models.settings import DEFAULT_MODEL, MODEL_NAMES, ModelName, ModelSettings

MOST_NETWORKS = 24


@dataclass(frozen=True)
class TransferSettings(ModelSettings):
    """The settings of `transfer`."""

    SECTION = "transfer"

    max_rows: int = setting(50_000, "Above this many rows a network, sample by class.", least=100)
    across: Literal["networks", "attacks"] = setting(
        "networks", "Train on each network, or on each attack, and test on each."
    )
    model: ModelName = setting(DEFAULT_MODEL, f"One of {', '.join(MODEL_NAMES)}.", metavar="NAME")
    periods: int | None = setting(
        None, "Cut one dataset into this many periods, to show ageing.", least=2, most=MOST_NETWORKS
    )
    detectors: Literal["auto", "per-class", "any-attack"] = setting(
        "auto",
        "One detector per shared class, or one for any attack."
        " auto: per class if the networks have the same classes.",
    )
    local: tuple[int, ...] = setting(
        (100, 1000, 10_000), "Local flows to retrain with.", least=1, metavar="FLOWS"
    )
    no_remedies: bool = setting(False, "Skip retraining, adaptation and the label-free detector.")
    holdout: float = setting(0.25, "The share of distinct rows to test on.", least=0.05, most=0.9)
    min_rows: int = setting(20, "Give no detector to a class with fewer rows.", least=2)
    permutations: int = setting(
        9999, "Across attacks: the draws of the permutation test.", least=99, most=1_000_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.periods and self.across == "attacks":
            raise SettingError("periods goes with --across networks.")

    @classmethod
    def taken_from(cls, values: dict[str, Any]) -> Self:
        """`local` is a loading option too, so the networks among its values are left for that."""
        given = items_of(values.pop("local", cls.local))
        networks = [one for one in given if isinstance(one, str) and not one.isdecimal()]
        amounts = [
            int(one) if isinstance(one, str) else one for one in given if one not in networks
        ]
        if amounts or not networks:
            values["local"] = amounts
        settings = super().taken_from(values)
        values["local"] = networks
        return settings

    @property
    def takes_one_dataset(self) -> bool:
        """If so, all the paths given are read together."""
        return self.across == "attacks" or self.periods is not None

    def check_count(self, datasets: int) -> None:
        """Raise `SettingError` unless the test takes so many datasets."""
        if self.takes_one_dataset and datasets != 1:
            raise SettingError("Transfer across attacks or periods takes one dataset.")
        if not self.takes_one_dataset and not 2 <= datasets <= MOST_NETWORKS:
            raise SettingError(
                f"Transfer across networks takes 2 to {MOST_NETWORKS} datasets."
                " With one, use --periods N or --across attacks."
            )
