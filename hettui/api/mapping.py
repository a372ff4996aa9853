"""Mapping attacks to anomaly types."""

from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis
from hettui.engine.mapping.settings import ExplainSettings, FirmnessSettings, MapSettings

if TYPE_CHECKING:
    from hettui.engine.mapping.analysis import MapResult
    from hettui.engine.mapping.evidence import Evidence
    from hettui.engine.mapping.firmness import Firmness

map: "Analysis[MapResult]" = Analysis(
    "Score each attack's point, collective and contextual association, and name its type.",
    MapSettings,
    "hettui.engine.mapping.analysis:map_attacks",
    "hettui.views.results.mapping:mapping_view",
)
explain: "Analysis[Evidence]" = Analysis(
    "Show the evidence behind one attack's type: each feature, its distributions, and the runs.",
    ExplainSettings,
    "hettui.engine.mapping.evidence:explain_attack",
    "hettui.views.results.evidence:evidence_view",
    positional=["attack"],
)
firmness: "Analysis[Firmness]" = Analysis(
    "Show how often each type survives a block bootstrap, and other values of the settings.",
    FirmnessSettings,
    "hettui.engine.mapping.firmness:assess_firmness",
    "hettui.views.results.firmness:firmness_view",
)
