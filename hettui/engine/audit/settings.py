"""The settings of the audit."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class AuditSettings(Settings):
    """When a feature counts as a leak."""

    SECTION = "audit"

    leak_mcc: float = setting(
        0.8, "Mark a column as a leak if one split of it reaches this MCC.", above=0, most=1
    )
