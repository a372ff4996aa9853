"""A region of the diagram: its type, and its attacks as lines of text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

from rich.cells import cell_len
from rich.text import Text

from hettui.engine.mapping.types import type_name
from hettui.tui import look
from hettui.tui.panels.mapping.cells import squeezed

Sets = tuple[bool, ...]
"""Whether a place is inside the point, the collective and the contextual set."""
Regions = Mapping[Sets, "Region"]

REGIONS = tuple(product([True, False], repeat=3))
POLYFORM, SERRIFORM, UNITEXTUAL, POINT, POLYTEXTUAL, COLLECTIVE, CONTEXTUAL, OUTSIDE = REGIONS
_COMMA = ", "


@dataclass(frozen=True)
class Region:
    sets: Sets
    names: tuple[str, ...]
    selected: int | None = field(compare=False)  # so that moving it keeps cached layouts

    @property
    def heading(self) -> Text:
        return Text(type_name(*self.sets), look.MUTED)

    def listed(self, width: int) -> list[Text]:
        """The heading, and then a name on each line."""
        return [
            squeezed(self.heading, width),
            *(self._name(n, width) for n in range(len(self.names))),
        ]

    def least_height(self, width: int) -> int:
        return len(_packed(self.names, width, len(type_name(*self.sets))))

    def fitted(self, width: int, height: int) -> list[Text]:
        """The roomiest layout that fits. What cannot is counted, but never the selected attack."""
        if len(self.names) < height:
            return self.listed(width)
        for indent in (width, self.heading.cell_len):
            if len(lines := _packed(self.names, width, indent)) <= height:
                return self._written(lines, width)
        shown = list(range(min(len(self.names), width * height // 3)))
        if self.selected is not None and self.selected not in shown:
            shown.append(self.selected)
        while droppable := [place for place in shown if place != self.selected]:
            shown.remove(droppable[-1])
            more = f"+{len(self.names) - len(shown):,} more"
            names = (*(self.names[place] for place in shown), more)
            if len(lines := _packed(names, width, self.heading.cell_len)) <= height:
                chosen = None if self.selected is None else shown.index(self.selected)
                return Region(self.sets, names, chosen)._written(lines, width)
        others = len(self.names) - len(shown)
        count = Text(f" +{others:,}" if others else "", look.MUTED)
        room = width - count.cell_len
        kept = self._name(shown[0], room) if shown else squeezed(self.heading, room)
        return [Text.assemble(kept, count)]

    def _written(self, lines: Iterable[tuple[int, ...]], width: int) -> list[Text]:
        comma = Text.assemble((_COMMA, look.MUTED))
        first, *rest = (comma.join(self._name(n, width) for n in line) for line in lines)
        return [Text("  ").join(filter(None, [squeezed(self.heading, width), first])), *rest]

    def _name(self, place: int, width: int) -> Text:
        name = self.names[place]
        mark = f" {look.CAUTION}"
        style = "bold reverse" if place == self.selected else ""
        if not name.endswith(mark):
            return Text.assemble(squeezed(Text(name, style), width))
        cut = squeezed(Text(name.removesuffix(mark), style), width - len(mark))
        return Text.assemble(cut, (mark, look.WARNING))


@lru_cache(4096)
def _packed(names: tuple[str, ...], width: int, indent: int) -> tuple[tuple[int, ...], ...]:
    """The places of the names on each line, the first of which begins with a heading."""
    lines: list[list[int]] = [[]]
    used = indent
    for place, name in enumerate(names):
        used += len(_COMMA) + cell_len(name)
        if used > width:
            lines.append([])
            used = cell_len(name)
        lines[-1].append(place)
    return tuple(map(tuple, lines))
