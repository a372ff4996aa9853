"""What a user can set about `overlap`."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class OverlapSettings(Settings):
    """The settings of `overlap`."""

    SECTION = "overlap"

    tolerance: float = setting(
        0.0,
        "Merge near-duplicates too: round each number to this share of its column's range.",
        least=0,
        most=1,
        metavar="SHARE",
    )
    top: int = setting(10, "How many multi-label records to list.", least=1, most=100_000)
