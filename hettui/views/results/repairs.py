"""What the reader mended, in a few lines."""

from collections.abc import Sequence

from hettui.flows.origin import Repair


def repair_notes(repairs: Sequence[Repair]) -> list[str]:
    """One line for each kind of repair, with its count and first place."""
    by_kind: dict[str, list[Repair]] = {}
    for repair in repairs:
        by_kind.setdefault(repair.kind, []).append(repair)
    return [
        f"{kind}: {sum(r.count for r in same):,} (first in {same[0].file}, line {same[0].line:,})"
        for kind, same in by_kind.items()
    ]
