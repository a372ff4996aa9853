"""Figures with their 95% intervals, in no more digits than those justify."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from hettui.engine.evaluation.bootstrap import Estimate
from hettui.engine.evaluation.ranks import MeanRanks
from hettui.views.document import Numeral, Table
from hettui.views.text import steady

INTERVALS_NOTE = "In brackets, 95% intervals from resampling blocks of neighbouring rows."


class Interval(NamedTuple):
    """A figure and the ends of its interval, as a table holds them."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, row: Mapping[Any, Any], name: str) -> "Interval":
        """From the cells `name`, `name_low` and `name_high`."""
        return cls(row[name], row[f"{name}_low"], row[f"{name}_high"])


def with_intervals(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` for people: each figure and the ends of its interval become one cell."""
    names = [str(name) for name in frame if f"{name}_low" in frame]
    rows = frame.to_dict("records")
    cells = {name: [interval_text(Interval.of(row, name)) for row in rows] for name in names}
    ends = [f"{name}_{end}" for name in names for end in ("low", "high")]
    return frame.drop(columns=ends).assign(**cells)  # type: ignore[arg-type]


def figure_text(estimate: Estimate | Interval | None) -> str:
    """The value alone, as in `.93`, to the place at which its interval's margin starts."""
    if estimate is None or math.isnan(estimate.value):
        return ""
    return _digits(estimate.value, _places(estimate))


def interval_text(estimate: Estimate | Interval | None) -> Numeral:
    """The value and its interval, as in `.93 [.90,.95]`."""
    if estimate is None or math.isnan(estimate.low):
        return Numeral(figure_text(estimate))
    places = _places(estimate)
    scale = 10**places
    # Outwards, so that an interval never looks narrower than it is.
    low = math.floor(round(estimate.low * scale, 6)) / scale
    high = math.ceil(round(estimate.high * scale, 6)) / scale
    return Numeral(f"{figure_text(estimate)} [{_digits(low, places)},{_digits(high, places)}]")


def difference_word(estimate: Estimate | Interval) -> str:
    """What a paired difference shows: `better`, `worse`, or `unclear` if its interval holds 0."""
    return "better" if estimate.low > 0 else "worse" if estimate.high < 0 else "unclear"


def seeds_fact(repeats: int) -> dict[str, str]:
    """A line above the tables, where the figures are means."""
    return {"Seeds": f"each figure is the mean of {repeats}"} if repeats > 1 else {}


def rank_table(ranks: MeanRanks, methods: str, measure: str) -> Table:
    """The mean ranks by `measure`, with the methods' names under the heading `methods`."""
    table = pd.DataFrame(
        {
            methods: ranks.table.index,
            "mean rank": [Numeral(f"{rank:.1f}") for rank in ranks.table["mean_rank"]],
            "p against the best": [Numeral(p_text(p)) for p in ranks.table["p_holm"]],
        }
    )
    note = f"Friedman's test: p {p_text(ranks.friedman_p)}. Each p above has Holm's correction."
    return Table(f"Ranks by {measure} over {ranks.datasets} datasets", table, note)


def p_text(p: float) -> str:
    """A p-value, as in `.032` or `<.001`."""
    return "" if math.isnan(p) else "<.001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def _places(estimate: Estimate | Interval) -> int:
    margin = (estimate.high - estimate.low) / 2
    if not margin > 0:
        return 2
    return min(max(math.ceil(-math.log10(margin)), 2), 4)


def _digits(number: float, places: int) -> str:
    text = f"{round(steady(number), places) + 0.0:.{places}f}"
    return text.replace("0.", ".", 1)
