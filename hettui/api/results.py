"""A result leaving Python: as a matplotlib figure, or as a file."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hettui.api.loading import FILES_READ
from hettui.api.provenance import inputs_of
from hettui.api.shortcuts import Rerun
from hettui.views.formats.choice import Choice, named_charts
from hettui.views.formats.registry import COLUMN_WIDTH, Format, file_type
from hettui.views.formats.saving import file_pieces, save_pieces
from hettui.views.notebook import view_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure(result: object, name: str | None = None, *, width: float = COLUMN_WIDTH) -> Figure:
    """One chart of a result, by default its first, as a matplotlib figure `width` inches wide."""
    from hettui.views.figures import figure_of

    choice = Choice(figure=name, figure_width=width)
    first, *_ = choice.part_of(view_of(result), "png").charts()
    return figure_of(first, choice.figure_width)


def figures(result: object, *, width: float = COLUMN_WIDTH) -> dict[str, Figure]:
    """Every chart of a result, by name."""
    from hettui.views.figures import figure_of

    width = Choice(figure_width=width).figure_width
    return {name: figure_of(chart, width) for name, chart in named_charts(view_of(result)).items()}


def save(
    result: object,
    path: str | os.PathLike[str],
    *,
    format: Format | None = None,
    table: str | None = None,
    figure: str | None = None,
    width: float = COLUMN_WIDTH,
) -> None:
    """Write a result as its command's `-o` does: in the format that `path` ends in.

    It overwrites no file that flows were read from.
    """
    file = Path(path)
    kind = file_type(file, format)
    choice = Choice(table=table, figure=figure, figure_width=width)
    view = choice.part_of(view_of(result), kind.format, file)
    if kind.format == "json":
        inputs = inputs_of(result.result if isinstance(result, Rerun) else result)
        view = view if inputs is None else replace(view, data={**view.data, "inputs": inputs})
    save_pieces(file, file_pieces(view, kind, width=width), FILES_READ)
