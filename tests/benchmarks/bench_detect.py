"""`detect` beside a pandas script, `watch` beside `detect`, and the memory that each holds."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    WORK,
    clear_dataset_cache,
    compare,
    own_memory,
    varied_unsw,
    whole_command,
)

BLOCK = 100_000
HEADER = b"ts,src_ip,dst_ip,dst_port,proto,src_bytes,dst_bytes\n"


def run(rows=FULL_UNSW_ROWS, many=25_000_000, endless=5_000_000):
    _speed(rows)
    for repeats in 10, 6:
        _memory_of_detect(many, repeats)
    _memory_of_watch(endless)


def _speed(rows):
    log = varied_unsw(rows)
    words = [*HETTUI, "detect", log, "--format", "json"]
    peer = whole_command(sys.executable, "-m", "tests.benchmarks.peers.behaviours", log, runs=2)
    first = whole_command(*words, runs=3, before=clear_dataset_cache).seconds
    cached = whole_command(*words, runs=2).seconds
    note = f"{rows:,} flows; hettui also scores outliers, and judges itself by the labels"
    compare("`detect`, first read", first, "pandas group-by script", peer.seconds, note)
    compare("`detect`, from the cache", cached, "pandas group-by script", peer.seconds)
    watch = whole_command(*HETTUI, "watch", log, "--once", "--fresh", runs=2).seconds
    compare("`watch --once`", watch, "`detect`, first read", first)


def _memory_of_detect(rows, repeats):
    """A first read of synthetic flows, in which each conversation has so many."""
    log = WORK / f"conversations-{rows}-{repeats}.csv"
    if not log.exists():
        with log.open("wb") as file:
            file.write(HEADER)
            file.writelines(_ever_new(rows, repeats))
    clear_dataset_cache()
    seconds, megabytes = own_memory([*HETTUI, "detect", log])
    said = f"{seconds:.1f} s and {megabytes:,.0f} MB"
    print(f"\n`detect` of {rows:,} flows in {rows // repeats:,} conversations: {said}")


def _memory_of_watch(rows):
    """Pipe in synthetic flows whose addresses never repeat, and look at the resident memory."""
    words = [*HETTUI, "watch", "-", "--fresh", "--state", WORK / "endless.state"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        drain = threading.Thread(target=lambda: all(iter(lambda: process.stdout.read1(), b"")))
        drain.start()
        process.stdin.write(HEADER)
        peaks = []
        for lines in _ever_new(rows, repeats=1):
            process.stdin.write(lines)
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(status.partition("VmRSS:")[2].split()[0]) / 1024)
        process.stdin.close()
        drain.join()
    fifths = ", ".join(f"{part.max():.0f}" for part in np.array_split(np.array(peaks), 5))
    print(f"\n`watch` over {rows:,} flows of new addresses, peak MB in each fifth: {fifths}")


def _ever_new(rows, repeats):
    """Blocks of lines. Each has 500 clients of its own, and a server for two conversations."""
    random = np.random.default_rng(0)
    talks = random.permutation(BLOCK) // repeats
    ports = random.choice([22, 53, 80, 443], BLOCK)[talks]
    sizes = 2 ** random.normal(9, 2, (BLOCK, 2))
    template = "".join(
        f"1700@@@{at // 100:03}.{at % 100:02},fd00:@@@::{talk % 500:x},2001:db8:@@@::{talk // 2:x},"
        f"{ports[at]},tcp,{sizes[at, 0]:.0f},{sizes[at, 1]:.0f}\n"
        for at, talk in enumerate(talks)
    ).encode()
    for block in range(rows // BLOCK):
        yield template.replace(b"@@@", b"%03d" % block)
