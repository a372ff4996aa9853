"""The most that the readers take. Each is far above any real dataset."""

from hettui.core.errors import InputError

LINE_BYTES = 4 << 20
COLUMNS = 20_000
JSON_DEPTH = 64
LABELS = 5_000
UNPACKED_BYTES = 500 << 30
UNPACKED_RATIO = 500
"""How many times its own size a compressed file may unpack to, once past `UNPACKED_FREELY`."""
UNPACKED_FREELY = 128 << 20
PIECE_CELLS = 30_000_000
EMPTY_SHEET_CELLS = 10_000_000


def check_columns(count: int, file: str) -> None:
    """Refuse more columns than the limit."""
    if count > COLUMNS:
        cause = f"has more than {COLUMNS:,} columns, which is the limit"
        raise InputError(cause, "Check that each flow has a line of its own", file)


def check_unpacked(unpacked: int, packed: int, file: str) -> None:
    """Refuse a decompression bomb."""
    if unpacked > min(max(packed * UNPACKED_RATIO, UNPACKED_FREELY), UNPACKED_BYTES):
        most = f"{UNPACKED_RATIO} times its size or {UNPACKED_BYTES >> 30} GB"
        cause = f"unpacks to more than {most}, which is the limit"
        raise InputError(cause, "If you trust it, unpack it yourself and open that", file)


def check_cells(rows: int, keys: int, file: str) -> None:
    """Refuse records that share so few keys that a table of them would be nearly all gaps."""
    if rows * keys > PIECE_CELLS:
        cause = f"has {keys:,} different keys in {rows:,} records, too sparse for a table"
        raise InputError(cause, "Keep only the keys that describe flows", file)
