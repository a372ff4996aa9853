"""The distinct records: which columns give items and which numbers, and the passes over them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from hettui.core.arrays import Floats, Rows
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.rare.itemsets import Itemsets, mine
from hettui.engine.rare.patterns import CodedColumn, Patterns, find_patterns
from hettui.engine.rare.settings import RareSettings
from hettui.flows.columns import Kind, Role
from hettui.flows.table import ALL, Flows

T = TypeVar("T")

_CELLS_IN_MEMORY = 50_000_000


@dataclass(frozen=True)
class Attributes:
    """The columns that give items, and those that give numbers."""

    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    own_thresholds: dict[str, float]

    @classmethod
    def of(cls, flows: Flows, settings: RareSettings) -> "Attributes":
        """The columns that the settings name, or else the dataset's own."""
        categorical = _categorical(flows, settings.categorical)
        others = (flows.column(name) for name in flows.behaviour if name not in categorical)
        numeric = tuple(column.name for column in others if column.kind is not Kind.TEXT)
        own = {flows.column(name).name: at for name, at in settings.column_thresholds().items()}
        if stray := [name for name in own if name not in categorical]:
            fix = f"Give --column-support one of {', '.join(categorical)}"
            raise InputError(f"{stray[0]} is not a categorical column", fix)
        return cls(categorical, numeric, own)

    def thresholds(self, support: float) -> list[float]:
        """Each categorical column's support threshold: its own, or else `support`."""
        return [self.own_thresholds.get(name, support) for name in self.categorical]


@dataclass(frozen=True, eq=False)
class Population:
    """The distinct records that supports and medians are taken over."""

    flows: Flows
    attributes: Attributes
    patterns: Patterns

    @classmethod
    def of(cls, distinct: Flows, attributes: Attributes) -> "Population":
        """Read the categorical columns, and find their patterns."""
        columns = (CodedColumn.of(distinct.read(ALL, [name])[0]) for name in attributes.categorical)
        return cls(distinct, attributes, find_patterns(columns, len(distinct)))

    def numbers(self, records: Rows) -> Floats:
        """The numeric columns of these records, a line each."""
        return self.flows.read(records, self.attributes.numeric)

    def mine(self, support: float, longest: int, progress: Progress = silent) -> Itemsets:
        """Count the itemsets of up to `longest` items, at one support threshold."""
        patterns = self.patterns
        thresholds = self.attributes.thresholds(support)
        return mine(patterns.categories, patterns.records, thresholds, longest, progress)

    def each_block(self, fill: Callable[[slice], None], stage: str, progress: Progress) -> None:
        """Call `fill` on each block of records, on threads."""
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


def _categorical(flows: Flows, named: Sequence[str]) -> tuple[str, ...]:
    chosen = {flows.column(name).name for name in named}
    if stray := sorted(chosen - set(flows.features)):
        raise InputError(f"{stray[0]} is not a feature", "Give --categorical another column")
    chosen = chosen or {name for name in flows.behaviour if flows.column(name).is_category}
    if not chosen:
        port = flows.with_role(Role.DESTINATION_PORT)
        if port is None or port.name not in flows.behaviour:
            cause = "rare needs a categorical column, and there is none"
            raise InputError(cause, "Name one with --categorical")
        chosen = {port.name}
    return tuple(name for name in flows.features if name in chosen)
