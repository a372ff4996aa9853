"""Every feature through every interface, and on awkward shapes. All inputs are synthetic.

Each cell is how many times as fast as its peer hettui is, and then the seconds of each. A command's
peer is a script. That of a call or a key press is the bare calculation on a loaded table. DBSCAN is
timed on a sample of the windows. The Parquet file has another seed than the CSV file, and is the
second dataset of the features that take two.
"""

import json
import shutil
import subprocess
import sys
import time
import traceback
import warnings
from functools import cache, partial

import hettui
from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    WORK,
    best_of,
    clear_dataset_cache,
    whole_command,
)
from tests.benchmarks.peers.tables import Data, timed
from tests.benchmarks.wide.features import FEATURES, OUT
from tests.benchmarks.wide.inputs import awkward_shapes, two_logs
from tests.benchmarks.wide.keys import key_seconds

INTERFACES = ("First read, CSV", "First read, Parquet", "Cached", "Python call", "Key press")
SHAPE_FEATURES = ("info", "map", "replay", "detect", "overlap")
PEER_SCRIPT = [sys.executable, "-W", "ignore", "-m", "tests.benchmarks.peers"]
SMALL_ROWS, SHAPE_ROWS = 4_000, 200_000
LONG_SECONDS, QUICK_LONG_SECONDS = 3.5, 0.5
"""Longer work is timed once, on either side. The second is for `--quick`."""

peer_data = cache(Data.read)


def run(only=(), skip=(), parts=("small", "large", "shapes"), rows=FULL_UNSW_ROWS, quick=False):
    names = [feature.name for feature in FEATURES]
    if {*only, *skip} - set(names):
        sys.exit(f"The features are {', '.join(names)}.")
    warnings.simplefilter("ignore")
    features = [feature for feature in FEATURES if feature.name in set(only or names) - set(skip)]
    long = QUICK_LONG_SECONDS if quick else LONG_SECONDS
    failed = []
    for part, size in {"small": SMALL_ROWS, "large": rows}.items():
        if part in parts:
            failed += interfaces(features, size, long)
    if "shapes" in parts and (shaped := [f for f in features if f.name in SHAPE_FEATURES]):
        shapes(shaped, min(rows, SHAPE_ROWS), long)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


def warm_up(feature):
    """Compile and import, so that work which is timed only once does not pay for that."""
    feature.prepare()
    small = two_logs(SMALL_ROWS)
    if feature.words != ():
        call_seconds(feature, small[: feature.datasets], 0)


def interfaces(features, rows, long):
    """Print a table, and return the features that failed. One failure costs only its own line."""
    csv, parquet = two_logs(rows)
    heading(f"{rows:,} rows", INTERFACES)
    failed = []
    for feature in features:
        try:
            warm_up(feature)
            cells = interface_cells(feature, csv, parquet, rows > SMALL_ROWS, long)
        except Exception:
            traceback.print_exc()
            failed.append(feature.name)
            cells = ["FAILED"] * len(INTERFACES)
        line(f"`{feature.name}`", cells)
    return failed


def interface_cells(feature, csv, parquet, both_formats, long):
    paths, cells, peer = (csv, parquet)[: feature.datasets], [""] * len(INTERFACES), 0
    data = partial(peer_data, feature.reader, *paths)
    options = feature.options | feature.peer_options
    if feature.words != ():
        if both_formats and not feature.csv_only:
            others = (parquet, csv)[: feature.datasets]
            cells[1] = cell(
                first_read(feature, others, long), script_seconds(feature, others, long)[0]
            )
        script, worked, peer = script_seconds(feature, paths, long)
        cells[0] = cell(first_read(feature, paths, long), script)
        cells[2] = cell(least(lambda: command_seconds(feature, paths), long), script)
        # Warming up is a small part of long work, so the script's own clock serves for that.
        if worked < LONG_SECONDS or feature.script_options:
            peer = peer_seconds(feature.peer, data(), options, long)
        cells[3] = cell(call_seconds(feature, paths, long), peer)
    if feature.keys:
        if feature.key_peer or not peer:
            peer = peer_seconds(feature.key_peer or feature.peer, data(), options, long)
        hettui.load(csv)
        cells[4] = cell(least(lambda: key_seconds(feature, csv, parquet), long), peer)
    return cells


def shapes(features, rows, long):
    for feature in features:
        warm_up(feature)
    heading(f"{rows:,} rows, as calls", [f"`{feature.name}`" for feature in features])
    for name, frame, options in awkward_shapes(rows):
        timed_here = [f for f in features if f.name == "replay" or not options]
        if timed_here:
            path, cells = WORK / "shape.parquet", {}
            frame.to_parquet(path)
            for feature in timed_here:
                peer = peer_seconds(feature.peer, Data(frame), options, long)
                cells[feature.name] = cell(call_seconds(feature, [path], long, **options), peer)
            line(name, [cells.get(feature.name, "") for feature in features])


def least(measure, long):
    """The lesser of two measurements, the first of which warms up. A long one is taken once."""
    results, start = [], time.perf_counter()
    while not results or (len(results) < 2 and time.perf_counter() - start < long):
        shutil.rmtree(OUT, ignore_errors=True)
        OUT.mkdir(parents=True)
        results.append(measure())
    return min(results)


def command_seconds(feature, paths, before=lambda: None):
    name, *words = feature.words or [feature.name]
    options = [f"--{key.replace('_', '-')}={value}" for key, value in feature.options.items()]
    return whole_command(
        *HETTUI, name, *map(feature.argument, paths), *words, *options, before=before
    ).seconds


def first_read(feature, paths, long):
    return least(lambda: command_seconds(feature, paths, clear_dataset_cache), long)


def call_seconds(feature, paths, long, **options):
    loaded = [hettui.load(path) for path in paths]
    flows = loaded if feature.datasets > 1 else loaded[0]
    call = feature.call or getattr(hettui, feature.name.replace("-", "_"))
    return least(lambda: best_of(1, lambda: call(flows, **feature.options, **options)), long)


def script_seconds(feature, paths, long):
    """The whole script's seconds; those of its calculation as it ran; and those unsampled."""
    options = json.dumps(feature.options | feature.peer_options | feature.script_options)
    words = [*PEER_SCRIPT, feature.peer, feature.reader, options]

    def measure():
        start = time.perf_counter()
        worked, saved = json.loads(subprocess.check_output([*words, *paths]))
        return time.perf_counter() - start + saved, worked, worked + saved

    return least(measure, long)


def peer_seconds(name, data, options, long):
    return least(lambda: sum(timed(name, data, options)), long)


def cell(ours, peer):
    ratio = peer / ours
    return f"{ratio:,.{0 if ratio >= 10 else 1}f}x ({ours:.3g}, {peer:.3g})"


def heading(corner, columns):
    print()
    line(corner, columns)
    print("|---" * (len(columns) + 1) + "|")


def line(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
