"""`Alerts`: the flagged flows that no behaviour explains, summed by conversation."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.conversations import Conversations, keys_of
from hettui.engine.detect.facts import Table
from hettui.engine.detect.names import Names
from hettui.engine.detect.outliers.bins import NO_TEXT, BinReader, Bins, bin_range
from hettui.engine.detect.outliers.rarity import Frequencies
from hettui.engine.detect.outliers.score import COLLECTIVE, COMPONENTS, CONTEXTUAL, POINT

_NAMED_CELLS = 2
_WORTH_SAYING = 0.25

DETAIL = np.dtype(
    [
        ("sums", np.float64, len(COMPONENTS)),
        ("peak", np.float64),  # its highest score, and the rarest cells of that flow
        ("columns", np.int32, _NAMED_CELLS),
        ("bins", np.uint16, _NAMED_CELLS),
        ("texts", np.int64, _NAMED_CELLS),
        ("tallies", np.float32, _NAMED_CELLS),  # the flows that share each cell's bin
        ("among", np.float32),
        ("is_out_of_place", np.bool_),  # whether its neighbours, not its source, gave the context
    ]
)


class Flagged(NamedTuple):
    """Some outliers of one block."""

    facts: Table
    components: Floats
    details: Table
    """Each one's `DETAIL`, as if it were its conversation's only flow."""

    @classmethod
    def of(
        cls,
        facts: Table,
        components: Floats,
        is_out_of_place: Bools,
        bins: Bins,
        rows: Ints,
        reader: BinReader,
        frequencies: Frequencies,
    ) -> "Flagged":
        """`rows` are their positions for `reader`. Only each conversation's peak is examined."""
        details = np.zeros(len(facts), DETAIL)
        details["peak"] = components.sum(axis=0)
        details["is_out_of_place"] = is_out_of_place
        peaks = _highest(details["peak"], keys_of(facts))
        bins = bins[:, peaks]
        details["among"] = frequencies.tallies[0].sum()
        tallies = np.take_along_axis(frequencies.tallies, bins, axis=1)
        each = np.arange(len(peaks))
        left = tallies.copy()
        for place in range(_NAMED_CELLS):
            columns = left.argmin(axis=0)
            left[columns, each] = np.inf
            details["columns"][peaks, place] = columns
            details["bins"][peaks, place] = bins[columns, each]
            details["texts"][peaks, place] = reader.texts(rows[peaks], columns)
            details["tallies"][peaks, place] = tallies[columns, each]
        return cls(facts, components, details)


class Alerts:
    """`conversations` count only the alerts, and `details` has an entry for each."""

    def __init__(self, conversations: Conversations, details: Table | None = None) -> None:
        self.conversations = conversations
        self._details = np.zeros(0, DETAIL) if details is None else details

    @property
    def details(self) -> Table:
        """Each conversation's `DETAIL`."""
        return self._details[: len(self.conversations)]

    def add(self, flagged: Flagged) -> None:
        """Count these too."""
        places = self.conversations.add(flagged.facts)
        if len(self.conversations) > len(self._details):
            more = np.zeros(len(self.conversations), DETAIL)
            more["peak"] = -np.inf
            self._details = np.concatenate([self._details, more])
        for sums, scores in zip(self._details["sums"].T, flagged.components, strict=True):
            np.add.at(sums, places, scores)
        peaks = _highest(flagged.details["peak"], places)
        peaks = peaks[flagged.details["peak"][peaks] > self._details["peak"][places[peaks]]]
        higher = flagged.details[peaks]
        higher["sums"] = self._details["sums"][places[peaks]]
        self._details[places[peaks]] = higher

    def keep(self, is_kept: Bools) -> None:
        """Forget the other conversations."""
        self._details = self.details[is_kept]
        self.conversations.keep(is_kept)


def _highest(scores: Floats, groups: Ints) -> Ints:
    """The place of each group's highest score."""
    numbers, distinct = pd.factorize(groups)
    highest = np.full(len(distinct), -np.inf)
    np.maximum.at(highest, numbers, scores)
    reach = np.flatnonzero(scores == highest[numbers])[::-1]
    places = np.empty(len(distinct), int)
    places[numbers[reach]] = reach
    return places


def reasons(details: Table, means: Floats, columns: tuple[str, ...], names: Names) -> list[str]:
    """Why these conversations' alerts stand out, strongest first. `means` are their components."""
    peak = details[details["peak"].argmax()]
    cells = dict.fromkeys(_cell_text(peak, place, columns, names) for place in range(_NAMED_CELLS))
    context = "its source's flows are rarer than other hosts'"
    words = {
        POINT: f"rare values: {' and '.join(cells)}",
        CONTEXTUAL: "unlike the flows around it" if peak["is_out_of_place"] else context,
        COLLECTIVE: "a run of flows that are nearly the same",
    }
    least = _WORTH_SAYING * means.clip(0).sum()
    return [words[at] for at in np.argsort(-means).tolist() if means[at] >= least or at == POINT]


def _cell_text(peak: Table, place: int, columns: tuple[str, ...], names: Names) -> str:
    number = int(peak["bins"][place])
    if peak["texts"][place] != NO_TEXT:
        value = names.of(int(peak["texts"][place])) or "unset"
    else:
        value = " to ".join(map(_rounded, sorted(bin_range(number)))) if number else "0"
    tally = float(peak["tallies"][place])
    among = float(peak["among"])
    rarity = f"1 in {among / tally:,.0f}" if tally else f"0 in {among:,.0f}"
    return f"{columns[peak['columns'][place]]} {value} ({rarity})"


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if 1 <= abs(number) < 1e12 else f"{number:.2g}"
