"""Records with rare combinations of attributes."""

from typing import TYPE_CHECKING

from hettui.api.analysis import Analysis, File
from hettui.engine.rare.settings import RareSettings

if TYPE_CHECKING:
    from hettui.engine.rare.analysis import RareResult

rare: "Analysis[RareResult]" = Analysis(
    "Rank records by their rarest combination of categories and by their numbers.",
    RareSettings,
    "hettui.engine.rare.analysis:find_rare",
    "hettui.views.results.rare:rare_view",
    files=[
        File(
            "rarity",
            "Write every row's scores as CSV. A low score is rare.",
            "hettui.views.results.rare:save_scores",
        )
    ],
)
