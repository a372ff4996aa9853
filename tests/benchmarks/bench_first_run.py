"""Each command's first run on the sample, which compiles, against its second."""

import compileall
import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import hettui
from tests.benchmarks.harness import HETTUI, whole_command

COMMANDS = (
    "info",
    "flows",
    "map",
    "explain --attack Backdoor",
    "firmness",
    "replay",
    "replay --mode collective --strict-normal",
    "sweep",
    "overlap",
    "rare",
    "detect",
    "report -o report.html",
)


def run(commands=COMMANDS):
    print("| Command | First run | Second run | Ratio |\n|---|---|---|---|")
    for command in commands:
        name, *options = command.split()
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            install(Path(folder))
            with patch.dict(os.environ, HETTUI_CACHE_DIR=f"{folder}/cache", PYTHONPATH=folder):
                words = (*HETTUI, name, hettui.sample_file(), *options)
                first = whole_command(*words).seconds
                second = whole_command(*words, runs=2).seconds
        print(f"| `{command}` | {first:.2f} s | {second:.2f} s | {first / second:.1f}x |")


def install(folder):
    """A copy of the package as pip leaves it: with bytecode, and with no compiled kernel."""
    package = Path(hettui.__file__).parent
    shutil.copytree(package, folder / "hettui", ignore=shutil.ignore_patterns("__pycache__"))
    for data in ("themes", "sample_data"):
        (folder / data).symlink_to(package.parent / data)
    compileall.compile_dir(folder / "hettui", quiet=1)
