"""The constants of MTSC. The thresholds are the paper's."""

from dataclasses import dataclass

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting

LONGEST = 16


@dataclass(frozen=True)
class RareSettings(Settings):
    """The support thresholds, and which columns give items."""

    SECTION = "rare"

    support: float = setting(
        0.3,
        "An itemset in at most this share of the distinct records is infrequent.",
        least=0,
        most=1,
        metavar="SHARE",
    )
    column_support: tuple[str, ...] = setting(
        (), "One column's own threshold, as in service=0.05.", metavar="COLUMN=SHARE"
    )
    beside: tuple[float, ...] = setting(
        (0.1, 0.3, 0.5), "A support to compare --support with.", least=0, most=1, metavar="SHARE"
    )
    max_length: int = setting(4, "The most items in an itemset.", least=1, most=LONGEST)
    categorical: tuple[str, ...] = setting(
        (), "A column to take items from, in place of the dataset's own.", metavar="COLUMN"
    )
    top: int = setting(50, "How many records to list and explain.", least=1, most=10_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.column_thresholds()

    def column_thresholds(self) -> dict[str, float]:
        """`column_support`, parsed."""
        return dict(map(_column_threshold, self.column_support))


def _column_threshold(text: str) -> tuple[str, float]:
    column, _, share = text.rpartition("=")
    try:
        if column and 0 <= float(share) <= 1:
            return column, float(share)
    except ValueError:
        pass
    raise SettingError(f"column-support must be COLUMN=SHARE, from 0 to 1, not {text!r}.")
