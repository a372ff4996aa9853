"""Which columns give items, and which give numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

from hettui.core.errors import InputError
from hettui.engine.rare.settings import RareSettings
from hettui.flows.columns import Kind, Role
from hettui.flows.table import Flows


@dataclass(frozen=True)
class Attributes:
    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    own_thresholds: dict[str, float]

    @classmethod
    def of(cls, flows: Flows, settings: RareSettings) -> "Attributes":
        categorical = _categorical(flows, settings.categorical)
        others = (flows.column(name) for name in flows.behaviour if name not in categorical)
        numeric = tuple(column.name for column in others if column.kind is not Kind.TEXT)
        own = {flows.column(name).name: at for name, at in settings.column_thresholds().items()}
        if stray := [name for name in own if name not in categorical]:
            fix = f"Give --column-support one of {', '.join(categorical)}"
            raise InputError(f"{stray[0]} is not a categorical column", fix)
        return cls(categorical, numeric, own)

    def thresholds(self, support: float) -> list[float]:
        return [self.own_thresholds.get(name, support) for name in self.categorical]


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
