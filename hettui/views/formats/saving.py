"""A view in any format, a piece at a time: as text, as bytes, or saved in a file."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from hettui.core.progress import Progress, silent
from hettui.core.saving import saving
from hettui.flows.table import Flows
from hettui.views.document import Blocks, View, table_view
from hettui.views.formats import csv, html, json, latex, markdown, parquet, terminal
from hettui.views.formats.choice import named_charts
from hettui.views.formats.registry import COLUMN_WIDTH, FIGURE_FORMATS, FileType, Format, table_type

_TEXT_WRITERS: dict[Format, Callable[[View, Progress], Iterable[str]]] = {
    "table": terminal.as_plain_text,
    "json": json.as_json,
    "jsonl": json.as_json_lines,
    "csv": csv.as_csv,
    "tsv": csv.as_tsv,
    "markdown": markdown.as_markdown,
    "latex": latex.as_latex,
    "html": html.as_html,
}
_GZIP_WINDOW_BITS = 16 + zlib.MAX_WBITS


def text_pieces(view: View, format: Format, progress: Progress = silent) -> Iterable[str]:
    """A view in a text format. No piece holds more than a block of a long table."""
    return _TEXT_WRITERS[format](view, progress)


def file_pieces(
    view: View, kind: FileType, progress: Progress = silent, width: float = COLUMN_WIDTH
) -> Iterator[bytes]:
    """The bytes of a file that holds a view. A figure is `width` inches wide."""
    if kind.format in FIGURE_FORMATS:
        from hettui.views.figures import figure_bytes

        return iter([figure_bytes(list(named_charts(view).values()), kind.format, width, progress)])
    if kind.format == "parquet":
        return parquet.as_parquet(view, progress)
    return encoded(text_pieces(view, kind.format, progress), kind.gzip)


def figure_files(view: View, format: Format) -> dict[str, bytes]:
    """A file for each chart of a view, by a name such as `scores.pdf`."""
    from hettui.views.figures import figure_bytes

    charts = named_charts(view).items()
    return {f"{name}.{format}": figure_bytes([one], format, COLUMN_WIDTH) for name, one in charts}


def encoded(texts: Iterable[str], gzip: bool = False) -> Iterator[bytes]:
    """Text as UTF-8, and as one gzip member if that is asked for."""
    pieces = (text.encode(errors="backslashreplace") for text in texts)
    if gzip:
        compressor = zlib.compressobj(wbits=_GZIP_WINDOW_BITS)
        yield from map(compressor.compress, pieces)
        yield compressor.flush()
    else:
        yield from pieces


def save_pieces(path: Path, pieces: Iterable[bytes], inputs: Iterable[str | Path] = ()) -> None:
    """Save a file whole or not at all, and never over one of `inputs`."""
    with saving(path, inputs) as file:
        file.writelines(pieces)


def save_table(
    path: Path,
    lines_of: Callable[[slice], pd.DataFrame],
    count: int,
    flows: Flows,
    progress: Progress,
) -> None:
    """Save `count` lines that come from `flows`, in the format that `path` ends in."""
    view = table_view(path.name, Blocks(lines_of, count, len(flows.columns)))
    save_pieces(path, file_pieces(view, table_type(path), progress), flows.origin.paths)


def appended(frame: pd.DataFrame, kind: FileType, *, header: bool) -> bytes:
    """The bytes that add `frame` to a growing file of CSV, TSV or JSON Lines."""
    if kind.format == "jsonl":
        text = json.frame_as_json_lines(frame)
    else:
        separator = "\t" if kind.format == "tsv" else ","
        text = csv.frame_as_csv(frame, header=header, separator=separator)
    return b"".join(encoded([text], kind.gzip))
