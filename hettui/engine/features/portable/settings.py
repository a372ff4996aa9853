"""How far back the portable features look."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class Windows(Settings):
    """The two sliding windows: one of seconds, and one of flows."""

    traffic_seconds: float = setting(
        2.0, "Portable features: the seconds that traffic is counted over.", least=0.001
    )
    recent_flows: int = setting(
        100, "Portable features: the flows that behaviour is judged over.", least=1, most=1_000_000
    )
