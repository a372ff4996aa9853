"""Redraw the manual's pictures from the running workbench: `python -m tests.tui.manual_pictures`.

It needs the DejaVu fonts.
"""

import asyncio
import os
import tempfile
from pathlib import Path

from tests.tui.driving import workbench
from tests.tui.screenshot import save_png

FOLDER = Path(__file__).parent.parent.parent / "docs/images"
PICTURES = {
    "mapping": ((100, 25), ["3", "down", "down", "down", "down"]),
    "data": ((100, 28), ["1"]),
    "association": ((100, 28), ["2"]),
    "evidence": ((100, 28), ["2", "enter"]),
    "replay": ((100, 28), ["4", *"]" * 15]),
    "incidents": ((100, 28), ["6"]),
    "evaluate": ((120, 25), ["0"]),
}


async def main():
    for name, (size, keys) in PICTURES.items():
        async with workbench(size=size) as user:
            await user.press(*keys)
            save_png(user.app, FOLDER / f"{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as nobody:
        os.environ["HETTUI_CONFIG_DIR"] = os.environ["HETTUI_STATE_DIR"] = nobody
        asyncio.run(main())
