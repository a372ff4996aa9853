"""Run by an environment that has only the installed package, away from the checkout."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

for folder in ("CACHE", "CONFIG", "STATE"):
    os.environ[f"HETTUI_{folder}_DIR"] = tempfile.mkdtemp(dir=".")


def headless(*words):
    program = Path(sys.executable).with_name("hettui")
    return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE).stdout


async def open_workbench_in_each_theme(sample, themes):
    from hettui.tui.shell.app import Workbench
    from hettui.tui.state.config import read_config
    from hettui.tui.state.dataset import DataSource

    for theme in themes:
        app = Workbench(DataSource((sample,)), read_config(), theme)
        async with app.run_test() as pilot, asyncio.timeout(120):
            while app.dataset is None:
                await pilot.pause(0.05)


def main():
    import hettui
    from hettui.core.paths import bundled

    sample = hettui.sample_file()
    assert sample.is_relative_to(sys.prefix), f"{sample} is not the installed copy"
    attacks = json.loads(headless("map", sample, "--format", "json"))["attacks"]
    assert len({attack["type"] for attack in attacks}) == 7
    headless("report", sample, "-o", "report.html")
    themes = [path.stem for path in bundled("themes").glob("*.toml")]
    assert len(themes) >= 6, themes
    asyncio.run(open_workbench_in_each_theme(sample, themes))
    print(f"The installed package runs, with its sample and {len(themes)} themes.")


main()
