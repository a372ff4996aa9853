"""How much synthetic traffic to make."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting

ROWS_PER_DAY = 4_000


@dataclass(frozen=True)
class SyntheticSettings(Settings):
    """The length of a synthetic log, and its seed."""

    rows: int = setting(ROWS_PER_DAY, "Flows to write.", least=1, most=10**10)
    seed: int = setting(0, "The same seed gives the same flows.", least=0)
