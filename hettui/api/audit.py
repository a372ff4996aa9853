"""Describing a dataset."""

from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis
from hettui.engine.audit.settings import AuditSettings

if TYPE_CHECKING:
    from hettui.engine.audit.analysis import AuditResult

info: "Analysis[AuditResult]" = Analysis(
    "Describe a dataset: its classes and columns, what was repaired, and what leaks the label.",
    AuditSettings,
    "hettui.engine.audit.analysis:audit",
    "hettui.views.results.audit:audit_view",
)
