"""What every peer shares: reading a table, and turning it into numbers."""

import hashlib
import pkgutil
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

NOT_BEHAVIOUR = ["time", "src_ip", "src_port", "dst_ip"]


def plain(path, without=()):
    if path.suffix != ".parquet":
        return pd.read_csv(path, usecols=(lambda name: name not in without) if without else None)
    from pyarrow.parquet import read_schema

    return pd.read_parquet(path, columns=[n for n in read_schema(path).names if n not in without])


def with_times(path):
    frame = plain(path)
    return frame.assign(time=pd.to_datetime(frame.time)) if "time" in frame else frame


READERS = {
    "plain": plain,
    "times": with_times,
    "behaviour": lambda path: plain(path, NOT_BEHAVIOUR),
    "nothing": lambda _: None,
}
"""A script reads only as much as its job needs."""


class Data(NamedTuple):
    frame: pd.DataFrame
    path: Path | None = None
    other: pd.DataFrame | None = None
    """The second dataset, for a feature that compares two."""

    @classmethod
    def read(cls, reader, path, other=None):
        return cls(READERS[reader](path), path, other and READERS[reader](other))


def timed(name, data, options):
    """The seconds that the peer `AREA:NAME` worked, and those that it saved by sampling."""
    peer = pkgutil.resolve_name(f"{__package__}.{name}")
    start = time.perf_counter()
    saved = peer(data, **options) or 0
    return time.perf_counter() - start, saved


def numbers(frame, without=()):
    features = frame.drop(columns=["label", *without], errors="ignore")
    coded = {
        name: cells.astype("int64") if cells.dtype.kind == "M" else pd.factorize(cells)[0]
        for name, cells in features.select_dtypes(exclude="number").items()
    }
    return features.assign(**coded)


def near_duplicate_keys(features):
    """Equal for rows whose numbers round to the same 1%."""
    return pd.util.hash_pandas_object(np.rint(100 * np.arcsinh(features)), index=False)


def checksum(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stratified_rows(labels, size):
    """About `size` rows in the classes' own shares, and up to as many more for the rare classes."""
    if len(labels) <= 2 * size:
        return np.arange(len(labels))
    counts = np.bincount(labels)
    rates = np.maximum(size / len(counts) / counts.clip(1), size / len(labels))
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < rates[labels])
