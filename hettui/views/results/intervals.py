"""Figures with their 95% intervals, in no more digits than those justify."""

import math

from hettui.engine.evaluation.bootstrap import Estimate
from hettui.views.document import Numeral
from hettui.views.text import steady

INTERVALS_NOTE = "In brackets, 95% intervals from resampling blocks of neighbouring rows."


def figure_text(estimate: Estimate | None) -> str:
    """The value alone, as in `.93`, to the place at which its interval's margin starts."""
    if estimate is None or math.isnan(estimate.value):
        return ""
    return _digits(estimate.value, _places(estimate))


def interval_text(estimate: Estimate | None) -> Numeral:
    """The value and its interval, as in `.93 [.90,.95]`."""
    if estimate is None or math.isnan(estimate.low):
        return Numeral(figure_text(estimate))
    places = _places(estimate)
    scale = 10**places
    # Outwards, so that an interval never looks narrower than it is.
    low = math.floor(round(estimate.low * scale, 6)) / scale
    high = math.ceil(round(estimate.high * scale, 6)) / scale
    return Numeral(f"{figure_text(estimate)} [{_digits(low, places)},{_digits(high, places)}]")


def difference_word(estimate: Estimate) -> str:
    """What a paired difference shows: `better`, `worse`, or `unclear` if its interval holds 0."""
    return "better" if estimate.low > 0 else "worse" if estimate.high < 0 else "unclear"


def _places(estimate: Estimate) -> int:
    margin = (estimate.high - estimate.low) / 2
    if not margin > 0:
        return 2
    return min(max(math.ceil(-math.log10(margin)), 2), 4)


def _digits(number: float, places: int) -> str:
    text = f"{round(steady(number), places) + 0.0:.{places}f}"
    return text.replace("0.", ".", 1)
