"""Run benchmarks by name, or all of them: `python -m tests.benchmarks [NAME...]`.

A benchmark is a module `bench_NAME.py` here with a `run()` that prints its results.
"""

import argparse
import compileall
import os
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.harness import WORK

HERE = Path(__file__).parent
KNOWN = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))


def arguments():
    parser = argparse.ArgumentParser("python -m tests.benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(KNOWN)}")
    wide = parser.add_argument_group("wide", argument_default=argparse.SUPPRESS)
    wide.add_argument("--only", nargs="+", metavar="FEATURE", help="time only these features")
    wide.add_argument("--skip", nargs="+", metavar="FEATURE", help="leave these features out")
    parts = ("small", "large", "shapes")
    wide.add_argument("--parts", nargs="+", choices=parts, help="print only these tables")
    wide.add_argument("--rows", type=int, help="the rows of the large input")
    wide.add_argument("--quick", action="store_true", help="repeat only work of under 0.5 s")
    options = vars(parser.parse_args())
    names = options.pop("names")
    if set(names) - set(KNOWN):
        parser.error(f"the benchmarks are {', '.join(KNOWN)}")
    if options and names != ["wide"]:
        parser.error("only `wide` takes options")
    return names or KNOWN, options


def main(names, options):
    WORK.mkdir(parents=True, exist_ok=True)
    for folder in ("cache", "config", "state"):
        os.environ[f"HETTUI_{folder.upper()}_DIR"] = str(WORK / folder)
    compileall.compile_dir(HERE.parent.parent / "hettui", quiet=1)
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        # A process each, because a child's peak memory starts from its parent's.
        script = f"from tests.benchmarks.bench_{name} import run; run(**{options!r})"
        if subprocess.run([sys.executable, "-c", script], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(*arguments())
