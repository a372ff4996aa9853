"""Users' config files and remembered settings name these sections, so they never change."""

import pytest

from hettui.api.options import LoadOptions
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.mapping.settings import BootstrapSettings, MapSettings
from hettui.engine.models.settings import CompareSettings
from hettui.engine.overlap.settings import OverlapSettings
from hettui.engine.rare.settings import RareSettings
from hettui.engine.replay.settings import ReplaySettings, SweepSettings
from hettui.engine.transfer.settings import TransferSettings

RELEASED = {
    "load": LoadOptions,
    "audit": AuditSettings,
    "bootstrap": BootstrapSettings,
    "map": MapSettings,
    "replay": ReplaySettings,
    "sweep": SweepSettings,
    "detect": DetectSettings,
    "overlap": OverlapSettings,
    "rare": RareSettings,
    "compare": CompareSettings,
    "transfer": TransferSettings,
}


@pytest.mark.parametrize(("section", "kind"), RELEASED.items())
def test_a_released_section_keeps_its_name(section, kind):
    assert section == kind.SECTION
