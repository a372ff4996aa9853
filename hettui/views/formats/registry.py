"""The output formats, and the one that a file's name asks for. Light enough for `--help`."""

from collections.abc import Collection
from pathlib import PurePath
from typing import Literal, NamedTuple, get_args

from hettui.core.errors import SettingError

Format = Literal[
    "table", "json", "csv", "markdown", "latex", "html", "tsv", "jsonl", "parquet",
    "pdf", "svg", "png",
]  # fmt: skip

FORMATS: tuple[Format, ...] = get_args(Format)
FIGURE_FORMATS: tuple[Format, ...] = ("pdf", "svg", "png")
"""The formats that hold a view's charts, and none of its tables."""
TABLE_FORMATS = tuple(format for format in FORMATS if format not in FIGURE_FORMATS)
TEXT_FORMATS = tuple(format for format in TABLE_FORMATS if format != "parquet")
COLUMN_WIDTH = 3.4
"""One column of a two-column paper, in inches."""
ROWS_ONLY = ("csv", "tsv", "jsonl", "parquet")
"""The formats that hold a view's main table, and none of its facts or cautions."""

_ENDINGS: dict[Format, tuple[str, ...]] = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq", ".parq"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "html": (".html", ".htm"),
    "markdown": (".md", ".markdown"),
    "latex": (".tex", ".latex"),
    "pdf": (".pdf",),
    "svg": (".svg",),
    "png": (".png",),
}
_FORMAT_OF = {ending: format for format, endings in _ENDINGS.items() for ending in endings}
# Any ending that is neither here nor above (.txt, .log, .dat, .v2) promises no format.
_NOT_WRITTEN = """
    .xlsx .xls .xlsm .xlsb .ods .numbers .doc .docx .odt .rtf .ppt .pptx .odp .ps .eps .epub
    .jpg .jpeg .gif .svgz .webp .bmp .tif .tiff .avif .heic .ico .pgf .mp4
    .zip .tar .tgz .gz .gzip .bz2 .tbz2 .xz .txz .lzma .zst .zstd .lz4 .lz .br .snappy .7z .rar .z
    .arrow .arrows .feather .ipc .orc .avro .h5 .hdf .hdf5 .nc .npy .npz .pkl .pickle .joblib
    .mat .rds .rda .rdata .dta .sav .sas7bdat .db .sqlite .sqlite3 .duckdb .dbf .mdb .sql
    .xml .xhtml .mhtml .yaml .yml .toml .ini .bson .msgpack .cbor .geojson .ipynb .rst .adoc .typ
    .arff .libsvm .psv .binetflow .pcap .pcapng .cap .dot .graphml .gexf
"""


class FileType(NamedTuple):
    """What a file is to hold."""

    format: Format
    gzip: bool = False


def file_type(
    path: PurePath | None,
    named: Format | None = None,
    default: Format = "table",
    among: Collection[Format] = FORMATS,
) -> FileType:
    """What `path` ends in, or else the format that is `named`, or else `default`.

    An ending is a promise to whoever opens the file, so one that cannot be kept is refused.
    """
    name = path.name.lower() if path else ""
    gzip = name.endswith(".gz")
    _, dot, last = name.removesuffix(".gz").rpartition(".")
    ending = dot + last if dot else ""
    promised = _FORMAT_OF.get(ending)
    if named and named not in among:
        raise SettingError(f"This cannot be written as {named}. Choose from {', '.join(among)}.")
    if promised in FIGURE_FORMATS and promised not in among:
        cause = f"this cannot be written as {ending}, which is for one result's charts"
        raise SettingError(f"{path}: {cause}. Use {endings(among)}.")
    if ending in _NOT_WRITTEN.split() or (promised and promised not in among):
        raise SettingError(f"{path}: this cannot be written as {ending}. Use {endings(among)}.")
    if named and promised and named != promised:
        raise SettingError(f"{path}: {ending} is not the ending of --format {named}. Change one.")
    format = named or promised or default
    if gzip and format not in TEXT_FORMATS:
        raise SettingError(f"{path}: {format} is not written compressed. Leave out .gz.")
    return FileType(format, gzip)


def table_type(path: PurePath | None, *, appending: bool = False) -> FileType:
    """The type of a file that holds one table, such as `--scores`. By default it is CSV."""
    among: Collection[Format] = ("csv", "tsv", "jsonl") if appending else TABLE_FORMATS
    return file_type(path, default="csv", among=among)


def report_type(path: PurePath | None, named: Format | None = None) -> FileType:
    """The type of a report. By default it is Markdown."""
    return file_type(path, named, "markdown", ("html", "markdown", "json"))


def endings(formats: Collection[Format] = FORMATS) -> str:
    """The endings that can be written, as a phrase."""
    usual = [names[0] for format, names in _ENDINGS.items() if format in formats]
    if set(formats) <= set(FIGURE_FORMATS):
        return f"{', '.join(usual[:-1])} or {usual[-1]}"
    return f"{', '.join(usual)} or .txt; add .gz to compress text"
