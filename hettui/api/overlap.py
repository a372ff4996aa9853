"""Identical rows that carry different labels."""

from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis, File
from hettui.engine.overlap.settings import OverlapSettings

if TYPE_CHECKING:
    from hettui.engine.overlap.analysis import OverlapResult

overlap: "Analysis[OverlapResult]" = Analysis(
    "Find identical rows with different labels, and the accuracy ceiling that they set.",
    OverlapSettings,
    "hettui.engine.overlap.analysis:find_overlap",
    "hettui.views.results.overlap:overlap_view",
    files=[
        File(
            "export",
            "Write the multi-label dataset as CSV, a line per distinct record.",
            "hettui.views.results.overlap:save_dataset",
        )
    ],
)
