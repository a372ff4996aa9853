"""What a result was computed on."""

from dataclasses import dataclass

from hettui.core.wording import counted
from hettui.flows.table import Flows


@dataclass(frozen=True)
class Scope:
    """The flows behind a result: their format and count, and what was left out."""

    format: str
    rows: int
    label: str | None
    excluded: tuple[str, ...]
    narrowed: tuple[str, ...]
    sorted_by_time: bool
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, flows: Flows) -> "Scope":
        """The scope of these flows."""
        return cls(
            format=flows.origin.format,
            rows=len(flows),
            label=flows.origin.label,
            excluded=tuple(sorted(flows.excluded)),
            narrowed=flows.narrowed,
            sorted_by_time=flows.origin.sorted_by_time,
            notes=flows.notes,
        )

    def __str__(self) -> str:
        without = [f"without {', '.join(self.excluded)}"] if self.excluded else []
        return ", ".join([self.format, counted(self.rows, "row"), *self.narrowed, *without])
