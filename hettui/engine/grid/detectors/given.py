"""Scores that were computed elsewhere, checked against the rows that they are for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, position_type
from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.engine.grid.detectors.base import Scores
from hettui.engine.grid.task import Task
from hettui.flows.table import Flows

COLUMNS_FIX = "Give a table with the columns row (the place in the input, from 1) and score"
_AS_NUMBERS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_ONE_EACH = "Give one score for each row, numbered from 1 by its place in the input"


@dataclass(frozen=True, eq=False)
class GivenScores:
    """Finite scores, high for anomalies, and the input rows that they belong to."""

    source: str
    """The file or name, for messages."""
    values: Floats
    rows: Ints | range | None = None
    """Places in the input, from 1. Without them, the scores are in input order.

    Rows that count up from 1 are a range, which takes no room.
    """
    flagged: Bools | None = None

    def __post_init__(self) -> None:
        if not np.isfinite(self.values).all():
            bad = np.flatnonzero(~np.isfinite(self.values))
            rows = self.rows[bad] if isinstance(self.rows, np.ndarray) else bad + 1
            cause = f"the score is missing or not a finite number for {_some_rows(rows)}"
            raise InputError(cause, "Give every row a finite score", self.source)

    @classmethod
    def of(cls, source: str, given: Any) -> "GivenScores":
        """From a table with `row` and `score`, a Series indexed by `row`, or a plain sequence."""
        if hasattr(given, "to_pandas"):  # Polars and Arrow
            given = given.to_pandas()
        if isinstance(given, pd.Series) and given.index.name == "row":
            given = given.rename("score").to_frame()
        if isinstance(given, pd.DataFrame):
            return cls._of_table(source, given.reset_index() if "row" not in given else given)
        try:
            values = np.asarray(given, float)
        except (TypeError, ValueError) as error:
            raise InputError("is neither a detector nor numbers", _ONE_EACH, source) from error
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise InputError(f"has scores of shape {values.shape}", _ONE_EACH, source)
        return cls(source, values.ravel())

    @classmethod
    def _of_table(cls, source: str, table: pd.DataFrame) -> "GivenScores":
        table = table.rename(columns=lambda name: str(name).strip().casefold())
        if missing := [name for name in ("row", "score") if name not in table]:
            raise InputError(f"has no column {' or '.join(missing)}", COLUMNS_FIX, source)
        rows = _row_numbers(as_numbers(table["row"]), source)
        flagged = _flags(table["flagged"], source) if "flagged" in table else None
        return cls(source, as_numbers(table["score"]), rows, flagged)

    def places(self, flows: Flows, scored: Flows) -> Ints:
        """Where each of `scored`, which are rows of `flows`, has its score, or a refusal."""
        total = len(flows.store)
        rows = self.rows
        if not isinstance(rows, np.ndarray) and len(self.values) == total:
            return scored.input_rows() - 1
        if isinstance(rows, range):
            rows = np.arange(rows.start, rows.stop)
        elif rows is None:
            if len(self.values) != len(flows):
                cause = f"has {len(self.values):,} scores for {len(flows):,} rows"
                raise InputError(cause, _ONE_EACH, self.source)
            rows = np.sort(flows.input_rows())
        if len(outside := rows[(rows < 1) | (rows > total)]):
            cause = f"has a score for {_some_rows(outside)}, and the rows run from 1 to {total:,}"
            raise InputError(cause, _ONE_EACH, self.source)
        numbers = np.arange(len(rows), dtype=np.min_scalar_type(-len(rows) - 1))
        place_of = np.full(total + 1, -1, numbers.dtype)
        place_of[rows] = numbers
        if len(repeated := rows[place_of[rows] != numbers]):
            cause = f"has repeated scores for {_some_rows(np.unique(repeated))}"
            raise InputError(cause, _ONE_EACH, self.source)
        wanted = scored.input_rows()
        places = place_of[wanted]
        if len(missing := wanted[places < 0]):
            cause = f"the score is missing for {_some_rows(missing)}"
            raise InputError(cause, _ONE_EACH, self.source)
        return places

    def for_rows(self, flows: Flows, scored: Flows) -> "AlignedScores":
        """These scores as a detector for `scored`, which are rows of `flows`."""
        places = self.places(flows, scored)
        if len(places) == len(self.values) and (places[1:] > places[:-1]).all():
            return AlignedScores(Scores(self.values, self.flagged))  # with no copy of millions
        flagged = None if self.flagged is None else self.flagged[places]
        return AlignedScores(Scores(self.values[places], flagged))


@dataclass(frozen=True, eq=False)
class AlignedScores:
    """A detector whose answer for one task is already known."""

    scores: Scores

    def __call__(self, task: Task, seed: int, progress: Progress) -> Scores:
        """The known answer."""
        return self.scores


def as_numbers(cells: "pd.Series[Any]") -> Floats:
    """Cells as floats, with true and false as 1 and 0, and NaN for any other text."""
    if not pd.api.types.is_numeric_dtype(cells):
        cells = cells.astype(str).str.lower().replace(_AS_NUMBERS)
    numbers: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    return numbers


def _row_numbers(rows: Floats, source: str) -> Ints | range:
    if len(rows) and rows[0] == 1 and (rows[1:] == rows[:-1] + 1).all():
        return range(1, len(rows) + 1)
    if len(bad := np.flatnonzero(~(np.abs(rows) < 2**53) | (rows != np.floor(rows)))):
        cause = f"the row number of score {bad[0] + 1:,} is missing or not a whole number"
        raise InputError(cause, _ONE_EACH, source)
    return rows.astype(position_type(int(np.abs(rows).max(initial=0))))


def _flags(cells: "pd.Series[Any]", source: str) -> Bools:
    numbers = as_numbers(cells)
    if not np.isin(numbers, (0, 1)).all():
        raise InputError("flagged holds more than 0 and 1", "Correct or remove it", source)
    return numbers.astype(bool)


def _some_rows(rows: Ints) -> str:
    others = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return f"row {rows.min():,}{others}"
