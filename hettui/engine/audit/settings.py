"""The settings of the audit."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class AuditSettings(Settings):
    """When a rule counts as a shortcut, and whether to check the labels."""

    SECTION = "audit"

    leak_mcc: float = setting(
        0.8, "A rule on one column is a shortcut from this MCC with a class.", above=0, most=1
    )
    check_labels: bool = setting(False, "Rank the rows whose label looks wrong. This takes longer.")
