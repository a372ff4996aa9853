"""Draw the workbench to a PNG, after pressing some keys.

python -m tests.tui.screenshot out.png [KEY...] [--size 120x40] [--open PATH] [--theme NAME]

A KEY of `shot` saves an extra, numbered picture there, and `=text` types the text.
"""

import argparse
import asyncio
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style

from tests.tui.driving import workbench

_CELL_WIDTH, _CELL_HEIGHT, _FONT_SIZE = 9, 18, 15


@cache
def _font(name):
    return ImageFont.truetype(f"{name}.ttf", _FONT_SIZE)


def save_png(app, path):
    """Paint each cell on a grid, as a terminal does."""
    image = Image.new("RGB", (app.size.width * _CELL_WIDTH, app.size.height * _CELL_HEIGHT))
    draw, palette = ImageDraw.Draw(image), app.theme_file.slots()
    for row, strip in enumerate(app.screen._compositor.render_strips()):
        x, y = 0, row * _CELL_HEIGHT
        for text, style, _ in strip:
            style = style or Style()
            ink, paper = _colours(style, palette)
            draw.rectangle((x, y, x + cell_len(text) * _CELL_WIDTH, y + _CELL_HEIGHT), paper)
            for character in text:
                bold = style.bold and character.isascii()
                face = "DejaVuSansMono-Bold" if bold else "DejaVuSansMono"
                face = "DejaVuSans" if "\u2800" <= character <= "\u28ff" else face
                draw.text((x, y), character, ink, _font(face))
                if style.underline:
                    draw.line((x, y + _CELL_HEIGHT - 2, x + _CELL_WIDTH, y + _CELL_HEIGHT - 2), ink)
                x += cell_len(character) * _CELL_WIDTH
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def _colours(style, palette):
    ink = style.color.get_truecolor(palette) if style.color else palette.foreground_color
    paper = (
        style.bgcolor.get_truecolor(palette, False) if style.bgcolor else palette.background_color
    )
    if style.dim:
        ink = tuple((a + b) // 2 for a, b in zip(ink, paper, strict=True))
    return (tuple(paper), tuple(ink)) if style.reverse else (tuple(ink), tuple(paper))


async def _main(given):
    size = tuple(map(int, given.size.split("x")))
    async with workbench(*given.open, size=size, theme=given.theme, empty=given.empty) as user:
        shots = 0
        for key in given.keys:
            if key == "shot":
                shots += 1
                save_png(user.app, given.png.with_stem(f"{given.png.stem}-{shots}"))
            elif key.startswith("=") and len(key) > 1:
                await user.type(key[1:])
            else:
                await user.press(key)
        save_png(user.app, given.png)
        return user.text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("png", type=Path)
    parser.add_argument("keys", nargs="*")
    parser.add_argument("--size", default="80x24")
    parser.add_argument("--open", action="append", default=[])
    parser.add_argument("--theme", default="dark")
    parser.add_argument("--empty", action="store_true")
    print(asyncio.run(_main(parser.parse_intermixed_args())))
