"""A grid of cells to draw outlines on, with lines of text laid over it."""

from itertools import groupby

from rich.text import Text


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.cells = [[(" ", "")] * width for _ in range(height)]
        self.texts: list[list[tuple[int, Text]]] = [[] for _ in range(height)]

    def write(self, x: int, y: int, text: Text) -> None:
        """Texts on one line must not overlap."""
        self.texts[y].append((x, text))

    def text(self) -> Text:
        lines = []
        for cells, texts in zip(self.cells, self.texts, strict=True):
            line = Text()
            end = 0
            for x, text in [*sorted(texts, key=lambda entry: entry[0]), (len(cells), Text())]:
                for style, run in groupby(cells[end:x], lambda cell: cell[1]):
                    line.append("".join(glyph for glyph, _ in run), style)
                line.append(text)
                end = x + text.cell_len
            lines.append(line)
        return Text("\n").join(lines)
