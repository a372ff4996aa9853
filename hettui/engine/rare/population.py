"""The distinct records, and the passes over their numbers."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from hettui.core.arrays import Floats, Rows
from hettui.core.progress import Progress, silent
from hettui.engine.rare.columns import Attributes
from hettui.engine.rare.itemsets import Itemsets, mine
from hettui.engine.rare.patterns import Coded, Patterns, find_patterns
from hettui.flows.table import ALL, Flows

T = TypeVar("T")

_CELLS_IN_MEMORY = 50_000_000


@dataclass(frozen=True, eq=False)
class Population:
    flows: Flows
    attributes: Attributes
    patterns: Patterns

    @classmethod
    def of(cls, distinct: Flows, attributes: Attributes) -> "Population":
        columns = (Coded.of(distinct.read(ALL, [name])[0]) for name in attributes.categorical)
        return cls(distinct, attributes, find_patterns(columns, len(distinct)))

    def numbers(self, records: Rows) -> Floats:
        return self.flows.read(records, self.attributes.numeric)

    def mine(self, support: float, longest: int, progress: Progress = silent) -> Itemsets:
        patterns = self.patterns
        thresholds = self.attributes.thresholds(support)
        return mine(patterns.categories, patterns.records, thresholds, longest, progress)

    def each_block(self, fill: Callable[[slice], None], stage: str, progress: Progress) -> None:
        runner = self.flows.runner.here
        blocks = runner.blocks(len(self.flows), len(self.attributes.numeric))
        deque(runner.run(fill, list(zip(blocks)), stage, progress), maxlen=0)

    def each_column(
        self, measure: Callable[[Floats], T], stage: str, progress: Progress
    ) -> list[T]:
        """Measure each numeric column whole, arranged by pattern."""
        flows = self.flows
        runner = self.flows.runner.here

        def column(name: str) -> T:
            blocks = (flows.read(block, [name])[0] for block in runner.blocks(len(flows), 1))
            return measure(self.patterns.arranged(blocks))

        few = replace(runner, workers=min(runner.workers, _CELLS_IN_MEMORY // (2 * len(flows))))
        return list(few.run(column, list(zip(self.attributes.numeric)), stage, progress))
