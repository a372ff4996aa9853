"""The settings of `detect` and `watch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting

MOST_SHOWN = 4000


@dataclass(frozen=True)
class AlertSettings(Settings):
    """When a flow is an alert, and when alerts are one incident."""

    threshold: float | None = setting(
        None, "Flag flows that score above this. By default 2.75, or as the baseline sets.", above=0
    )
    false_alarms: float | None = setting(
        None,
        "Set the threshold so that this share of the baseline's own flows would be flagged.",
        least=0,
        most=0.5,
        metavar="SHARE",
    )
    gap: float = setting(
        600.0, "After a pause this long, an incident has recurred.", above=0, metavar="SECONDS"
    )
    safelist: Path | None = setting(
        None, "Filters, one a line, for flows that are to raise no alert.", metavar="FILE"
    )
    indicators: Path | None = setting(
        None, "Addresses, networks and domains. Each that is seen is an incident.", metavar="FILE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None and self.false_alarms is not None:
            raise SettingError("threshold and false-alarms both set the threshold. Give one.")


@dataclass(frozen=True)
class DetectSettings(AlertSettings):
    """The settings of `detect`."""

    SECTION = "detect"

    budget: int = setting(
        20, "How many incidents to show. It changes no score and no flag.", least=1, most=MOST_SHOWN
    )
    show: Literal["all", "rare", "repeated"] = setting(
        "all", "Which incidents to show. The repeated ones are scans, floods, beacons and the like."
    )
    find: str | None = setting(
        None,
        "Show only incidents that match: words, severity=, behaviour=, verdict= or a filter.",
        metavar="TEXT",
    )
    verdicts: Path | None = setting(
        None, "The file of verdicts and notes. By default, one in the state folder.", metavar="FILE"
    )


@dataclass(frozen=True)
class WatchSettings(AlertSettings):
    """The settings of `watch`."""

    once: bool = setting(False, "Stop at the end of the log, and do not wait for more.")
    state: Path | None = setting(
        None, "Where to keep what a restart resumes from. By default, the state folder."
    )
    fresh: bool = setting(False, "Start from the top of the log, whatever state is saved.")
