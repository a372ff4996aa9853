"""An incident's evidence in plain words, strongest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from hettui.engine.detect.recipe import NEIGHBOURS, SECONDS_A_FLOW, Recipe
from hettui.engine.detect.scoring import BURST, FAILING, HOST, KIND, PLACE, REPEAT, SPIKE

_WORTH_SAYING = 0.15
_BURSTS = (
    "flows to one service of one host",
    "ports on one host",
    "silent hosts on one port",
    "unanswered sources to one service",
)
_UNITS = ((2 * 86_400, 86_400, "days"), (7200, 3600, "h"), (120, 60, "min"))


@dataclass(frozen=True)
class Wording:
    recipe: Recipe
    baseline_flows: int
    timed: bool

    def reasons(
        self, terms: Sequence[float], peak: Any, burst: Any, cells: Sequence[str]
    ) -> list[str]:
        """`terms` are the incident's means, and `cells` the blamed cells of its `peak` flow."""
        said: list[tuple[float, Callable[[], str]]] = [
            (terms[KIND] + terms[SPIKE], lambda: self._rare(peak, cells)),
            (terms[HOST], lambda: self._host(terms[HOST])),
            (terms[PLACE], lambda: self._place(peak, cells[2])),
            (terms[BURST], lambda: self._burst(burst)),
            (terms[REPEAT], lambda: self._repeat(max(peak, burst, key=itemgetter("repeats")))),
            (terms[FAILING], lambda: "connections that were refused or never answered"),
        ]
        said.sort(key=lambda reason: -reason[0])
        least = _WORTH_SAYING * sum(max(weight, 0) for weight, _ in said)
        return [words() for weight, words in said if weight >= least]

    def span(self, seconds: float) -> str:
        if not self.timed:
            return f"{round(seconds / SECONDS_A_FLOW) + 1:,} rows"
        for least, size, unit in _UNITS:
            if seconds >= least:
                return f"{seconds / size:,.0f} {unit}"
        return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"

    def _rare(self, peak: Any, cells: Sequence[str]) -> str:
        among = "baseline flows" if self.baseline_flows else "earlier signatures"
        shares = [2.0**-bits for bits in peak["bits"].tolist()]
        parts = [
            f"{cell} ({'new among' if unseen else f'1 in {1 / share:,.0f}'} {among})"
            for cell, share, unseen in zip(cells, shares, peak["unseen"].tolist(), strict=False)
            if unseen or share < 0.25
        ]
        return f"rare values: {' and '.join(parts)}" if parts else "a kind of flow seldom seen here"

    def _host(self, term: float) -> str:
        deviations = term / self.recipe.weights.host
        return f"its source's recent flows are {deviations:.1f} deviations rarer than the rest"

    def _place(self, peak: Any, cell: str) -> str:
        shared = peak["neighbours"] or "none"
        return f"out of place: {cell}, like {shared} of the {NEIGHBOURS} flows before it"

    def _burst(self, burst: Any) -> str:
        pace = "a minute" if self.timed else f"in {round(60 / SECONDS_A_FLOW)} rows"
        seen = f"{burst['run']:,.0f} {_BURSTS[burst['burst']]} in {self.span(float(burst['span']))}"
        return f"{seen}; usually at most {burst['usual']:,.0f} {pace}"

    def _repeat(self, verdict: Any) -> str:
        seen = f"about {verdict['repeats']:,.0f} flows of one signature"
        among = f"among the last {self.recipe.repeat_flows:,.0f}"
        if not self.baseline_flows:
            return f"{seen} {among}"
        return f"{seen} {among}; usually {verdict['usual_repeats']:,.0f}"
