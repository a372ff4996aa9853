"""Groups of flows as a table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hettui.core.arrays import Rows
from hettui.core.wording import counted
from hettui.engine.listing.analysis import Listing
from hettui.engine.listing.groups import Groups
from hettui.engine.scope import Scope
from hettui.flows.filters.fields import Field
from hettui.views.document import Blocks, View
from hettui.views.results.charts.traffic import groups_charts
from hettui.views.results.listing import cell_texts, listing_table
from hettui.views.text import number_text, time_text


def groups_view(groups: Groups) -> View:
    """The listed groups. There may be any number, as only their start is read here."""
    every = groups.every
    listing = groups.listing
    settings = groups.settings
    scope = Scope.of(every.grouping.flows)
    facts = {"Data": str(scope), "Groups": f"{len(every.table):,} by {', '.join(every.keys)}"}
    if settings.having:
        facts["Groups"] += f"; {len(listing.flows):,} with {settings.having}"
    if every.measures["timeline"] in listing.fields and every.timelines is not None:
        facts["Timeline"] = " to ".join(map(time_text, every.span))
    if len(listing) < len(listing.flows):
        facts["Listed"] = f"the first {counted(len(listing), 'group')}; --limit 0 lists all"
    exact = _without(listing, [every.measures["timeline"]])
    records = Blocks(exact.frame, len(exact), len(exact.fields), exact.batches)
    data = {"settings": settings, "scope": scope, "groups": records}
    tables = (listing_table(for_people(groups), partial(_cell_texts, every.keys)),)
    return View(
        "Groups",
        facts,
        tables,
        data,
        listing.flows.notes,
        records,
        charts=lambda: groups_charts(groups),
    )


def for_people(groups: Groups) -> Listing:
    """The listing without the measures that these flows cannot give, which programs get as null."""
    every = groups.every
    lacking = ["first", "last"] if math.isnan(every.span[0]) else []
    lacking += [] if every.has_bytes else ["bytes"]
    return _without(groups.listing, [every.measures[name] for name in lacking])


def _cell_texts(keys: Sequence[str], field: Field, rows: Rows) -> list[str]:
    """Exact, but for the classes' shares, which programs get unrounded."""
    if field.column.name in keys or not field.column.name.endswith("_share"):
        return cell_texts(field, rows)
    return [number_text(share, 3) for share in field.read(rows).tolist()]


def _without(listing: Listing, names: list[str]) -> Listing:
    known = {name: field for name, field in listing.known.items() if name not in names}
    fields = {name: field for name, field in listing.fields.items() if name in known}
    return replace(listing, known=known, fields=fields) if fields else listing
