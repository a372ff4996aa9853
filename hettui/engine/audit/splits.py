"""How close one split of one column comes to the label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats, Ints, position_type, run_bounds
from hettui.engine.evaluation.confusion import mcc_of
from hettui.flows.columns import Kind
from hettui.flows.table import ALL, Flows

_CUTS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Stump:
    """The rule `column test value`, which picks out the positive rows best."""

    column: str
    test: str
    value: float | str
    mcc: float


@dataclass(frozen=True, eq=False)
class Minority:
    """The positive rows or the others, whichever are fewer. The rest are all rows less these."""

    rows: Ints
    is_positive: bool
    total: int

    @classmethod
    def of(cls, positive: Bools) -> "Minority":
        """The smaller side of a yes-or-no label."""
        fewer = 2 * int(np.count_nonzero(positive)) <= len(positive)
        rows: Ints = np.flatnonzero(positive == fewer).astype(position_type(len(positive)))
        return cls(rows, fewer, len(positive))

    def mcc(self, own: Ints, picked: Ints) -> Floats:
        """Of rules that pick so many of these rows, and so many in all."""
        found = mcc_of(own, picked - own, len(self.rows), self.total - len(self.rows))
        return found if self.is_positive else -found


def survey_column(flows: Flows, name: str, minority: Minority | None) -> tuple[bool, Stump | None]:
    """Whether a column is constant, and its best split. It holds this one column in memory."""
    is_text = flows.column(name).kind is Kind.TEXT
    cells: NDArray[Any]
    if is_text:
        cells = flows.codes(ALL, name)
    elif flows.is_wide(name):
        cells = flows.exact(ALL, name)
    else:
        cells = flows.read(ALL, [name])[0]
    constant = not len(cells) or bool(cells[0] == cells[-1] and cells.min() == cells.max())
    if constant or minority is None:
        return constant, None
    if not is_text:
        return False, Stump(name, *_best_threshold(cells, minority))
    test, code, mcc = _best_value(cells, minority)
    return False, Stump(name, test, flows.values(name)[code].as_py(), mcc)


def _best_threshold(cells: NDArray[Any], minority: Minority) -> tuple[str, float, float]:
    """The best of `> value` and `<= value`, and its MCC. Sorts `cells` in place.

    The squared MCC is convex along a run of one group's values, so the best cut lies just above
    or below a value of the minority.
    """
    own = cells.take(minority.rows)
    own.sort()
    cells.sort()
    edges = run_bounds(own)
    best = 0.0
    value = own.item(0)
    for start in range(0, len(edges) - 1, _CUTS_AT_ONCE):
        run = edges[start : start + _CUTS_AT_ONCE + 1]
        for side, below in (("left", run[:-1]), ("right", run[1:])):
            picked = cells.searchsorted(own[run[:-1]], side)  # type: ignore[call-overload]
            mcc = minority.mcc(below, picked)
            at = np.abs(mcc).argmax()
            if abs(mcc[at]) > abs(best):
                best = float(mcc[at])
                value = cells.item(picked[at] - 1)
    return "<=" if best > 0 else ">", value, abs(best)


def _best_value(codes: Ints, minority: Minority) -> tuple[str, int, float]:
    """The best of `= code` and `!= code`, and its MCC."""
    picked = np.bincount(codes)
    mcc = minority.mcc(np.bincount(codes.take(minority.rows), minlength=len(picked)), picked)
    code = int(np.abs(mcc).argmax())
    return "=" if mcc[code] > 0 else "!=", code, abs(float(mcc[code]))
