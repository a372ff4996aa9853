"""What every benchmark shares: inputs, clocks and the line that compares hettui with its peer."""

import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from hettui.readers.cache.space import entries_folder
from tests.real_data import SHARED, UNSW

FULL_UNSW_ROWS = 2_540_000
WORK = Path(os.environ.get("HETTUI_BENCH_DIR") or Path(tempfile.gettempdir()) / "hettui-benchmarks")
HETTUI = [sys.executable, "-m", "hettui"]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def best_of(runs, work):
    """The least wall time of `work()`."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def whole_command(*words, runs=1, before=lambda: None):
    """The wall time and peak resident memory of the quickest of `runs` new processes."""
    costs = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        with process.stderr:
            said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1024))
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise RuntimeError(f"{shlex.join(process.args)} failed:\n{said}")
    return min(costs, key=lambda cost: cost.seconds)


def compare(what, ours, peer_name, peer, note=""):
    """Print one result: both times, and how many times as fast as the peer hettui is."""
    ratio = f"{peer / ours:.2f}x"
    print(
        f"| {what} | {_time(ours)} | {peer_name} | {_time(peer)} | {ratio} | {note} |", flush=True
    )


def _time(seconds):
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-4 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def repeated_unsw(rows=FULL_UNSW_ROWS):
    """A raw UNSW-NB15 file of `rows` rows, made by repeating the real 20,000-row slice."""
    path = WORK / f"unsw-{rows}.csv"
    if not path.exists():
        lines = (SHARED / UNSW).read_text("utf-8-sig").splitlines(keepends=True)
        whole, rest = divmod(rows, len(lines))
        draft = path.with_suffix(".part")
        with draft.open("w") as file:
            file.writelines(["".join(lines)] * whole + lines[:rest])
        draft.rename(path)
    return path


def clear_dataset_cache():
    """Forget every parsed file, and keep the compiled kernels."""
    shutil.rmtree(entries_folder(), ignore_errors=True)


def varied_unsw(rows, seed=0):
    """The same, but each repetition comes later and has other sizes, so that rows are distinct."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv

    path = WORK / f"unsw-varied-{rows}-{seed}.csv"
    if not path.exists():
        source = pd.read_csv(SHARED / UNSW, header=None, dtype=str, keep_default_na=False)
        cells = {number: pa.array(source[number]) for number in source}
        sizes, times = (7, 8), (28, 29)
        numbers = {number: source[number].astype(int).to_numpy() for number in (*sizes, *times)}
        random, span = np.random.default_rng(seed), np.ptp(numbers[28])
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        with path.with_suffix(".part").open("wb") as file:
            for copy, done in enumerate(range(0, rows, len(source))):
                cells |= {n: numbers[n] + random.integers(100, size=len(source)) for n in sizes}
                cells |= {n: numbers[n] + copy * span for n in times}
                table = pa.table(list(cells.values()), [str(number) for number in cells])
                pyarrow.csv.write_csv(table.slice(0, rows - done), file, options)
        path.with_suffix(".part").rename(path)
    return path


def own_memory(words, cap=resource.RLIM_INFINITY):
    """Seconds, and the peak of the process's own memory in MB: mapped cache pages aside."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        [str(word) for word in words],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
    )
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max(peak, int((status.partition("RssAnon:")[2] or "0").split()[0]))
        time.sleep(0.02)
    return (time.perf_counter() - start, peak / 1024) if process.returncode == 0 else None
