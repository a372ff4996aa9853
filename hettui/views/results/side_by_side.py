"""Any result beside the same without its shortcuts: each figure that differs, with and without."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from hettui.core.wording import first_few
from hettui.views.chart import Chart
from hettui.views.document import Table, View

_NAMES_SHOWN = 12


def side_by_side_view(kept: View, without: View, columns: Sequence[str]) -> View:
    """The facts and cells that change when these columns are left out. JSON has both in full."""
    data = {
        **kept.data,
        "shortcut_columns": columns,
        "without_shortcuts": {**without.data, "cautions": without.cautions},
    }
    both = [kept.flat.assign(shortcuts="with"), without.flat.assign(shortcuts="without")]
    records = pd.concat(both, ignore_index=True)
    if not columns:
        facts = {"Shortcuts": "none among the columns that it reads", **kept.facts}
        return replace(kept, facts=facts, data=data, records=records)
    others = {table.title: table for table in without.tables}
    pairs = [(table, others[table.title]) for table in kept.tables if table.title in others]
    pairs.append((_facts_table(kept), _facts_table(without)))
    tables = [table for pair in pairs if len((table := _changes(*pair)).frame)]
    facts = {"Left out": first_few(columns, _NAMES_SHOWN)}
    if not tables:
        facts["Effect"] = "none"
    new = (f"Without shortcuts: {line}" for line in without.cautions if line not in kept.cautions)
    title = f"{kept.title}, with and without shortcuts"

    def charts() -> Iterator[Chart]:
        yield from kept.charts()
        for one in without.charts():
            note = f"Without {facts['Left out']}. {one.note}".strip()
            yield replace(one, name=f"without shortcuts {one.name}", note=note)

    return View(title, facts, tuple(tables), data, (*kept.cautions, *new), records, charts)


def _facts_table(view: View) -> Table:
    facts = {name: [text] for name, text in view.facts.items() if name != "Data"}
    return Table("Other facts", pd.DataFrame(facts))


def _changes(kept: Table, without: Table) -> Table:
    """A line for each cell that differs. Rows are matched by their leading columns."""
    width = max(_key_width(kept.rows), _key_width(without.rows))
    keys = kept.headings[:width]
    if keys != without.headings[:width]:
        return Table(kept.title, pd.DataFrame())
    before = _cells(kept, width)
    after = _cells(without, width)
    lines = [
        (*key, before.get(key, ""), after.get(key, ""))
        for key in before | after
        if before.get(key, "") != after.get(key, "")
    ]
    return Table(kept.title, pd.DataFrame(lines, columns=[*keys, "figure", "with", "without"]))


def _cells(table: Table, width: int) -> dict[tuple[str, ...], str]:
    """Each cell as it is shown, by its row's key and its heading, a column at a time."""
    rows = table.rows
    return {
        (*row[:width], heading): row[place]
        for place, heading in enumerate(table.headings[width:], width)
        for row in rows
    }


def _key_width(rows: list[list[str]]) -> int:
    """How many leading columns tell the rows apart."""
    width = 0
    while len({tuple(row[:width]) for row in rows}) < len({*map(tuple, rows)}):
        width += 1
    return width
