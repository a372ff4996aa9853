"""Time and memory at 0.25M, 2.5M and 25M rows under a 2 GB cap, and what a cluster moves.

It needs Linux, and 15 GB of disk.
"""

import pickle
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace

import hettui
from hettui.core.progress import silent
from hettui.core.runners import LOCAL, Runner
from hettui.readers.partitions.reading import open_partitions
from tests.benchmarks.harness import HETTUI, WORK, clear_dataset_cache, own_memory, varied_unsw

CAP = 2 * 1024**3
SIZES = (250_000, 2_500_000, 25_000_000)
LOAD = "import hettui, sys; hettui.load(sys.argv[1], order=(sys.argv[2:] or [None])[0])"
BROWSE = """
import asyncio, sys
from tests.tui.driving import workbench

async def browse():
    async with workbench(sys.argv[1]) as user:
        await user.press("5", "G", "g", "right", "right", ">", "G")

asyncio.run(browse())
"""


def steps(path):
    yield "Load", [sys.executable, "-c", LOAD, path]
    for command in ("info", "map", "replay", "sweep", "detect", "overlap", "rare"):
        yield f"`{command}`", [*HETTUI, command, path]
    yield "Data and Flows panels, sorted", [sys.executable, "-c", BROWSE, path]
    yield "Load and sort by time", [sys.executable, "-c", LOAD, path, "time"]


@dataclass(frozen=True)
class Weighing(Runner):
    """Runs here, and adds up the pickled size of what a cluster would send each way."""

    moved: list = field(default_factory=list)

    def submit(self, function, job):
        self.moved.append(len(pickle.dumps(job[1:])))
        return super().submit(function, job)

    def result(self, pending):
        self.moved.append(len(pickle.dumps(pending.result())))
        return pending.result()


def on_a_cluster(path, rows):
    folder = WORK / "partitions"
    shutil.rmtree(folder, ignore_errors=True)
    files = hettui.convert(path, folder)
    size = sum(file.stat().st_size for file in files) / len(files)
    flows = open_partitions([folder], LOCAL, silent)
    once = len(pickle.dumps(flows))
    print(f"\n{rows:,} rows: {len(files)} partitions of {size / 1e6:.1f} MB;", end=" ")
    print(f"{once / 1e3:,.0f} kB go to each worker once")
    for command in ("map", "replay"):
        runner = Weighing(block_rows=flows.runner.block_rows)
        getattr(hettui, command)(replace(flows, runner=runner))
        start = time.perf_counter()
        words = [*HETTUI, command, folder, "--scheduler=local"]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        seconds, moved = time.perf_counter() - start, sum(runner.moved) / len(files) / 1e3
        print(f"  {command}: {seconds:.1f} s, {moved:,.0f} kB moved per partition", flush=True)


def run(sizes=SIZES):
    costs = {}
    for _, words in steps(varied_unsw(20_000)):
        own_memory(words, CAP)  # compile
    for rows in sizes:
        clear_dataset_cache()
        for name, words in steps(varied_unsw(rows)):
            costs.setdefault(name, []).append(own_memory(words, CAP))
    for name, found in costs.items():
        cells = [f"{cost[0]:.1f} s, {cost[1]:,.0f} MB" if cost else "FAILED" for cost in found]
        growth = all(found) and (found[-1][0] / sizes[-1]) / (found[-2][0] / sizes[-2])
        print(f"| {name} | {' | '.join(cells)} | {growth:.2f}x |", flush=True)
    for rows in sizes:
        on_a_cluster(varied_unsw(rows), rows)
