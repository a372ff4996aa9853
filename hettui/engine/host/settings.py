"""The settings of `host`."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class HostSettings(Settings):
    """Which host."""

    address: str | None = setting(None, "The host to describe.", metavar="ADDRESS")
