"""The settings of each analysis in a report, as one set of options."""

from dataclasses import dataclass

from hettui.core.settings import setting
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.replay.settings import ReplaySettings


@dataclass(frozen=True)
class ReportSettings(DetectSettings, ReplaySettings, MapSettings, AuditSettings):
    """Every option of `info`, `map`, `replay` and `detect`."""

    seed: int = setting(0, "The seed for --sample and for the permutation rule.", least=0)
