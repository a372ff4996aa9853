"""Charts drawn by matplotlib, fit for print. Import this on use, since matplotlib is slow to load.

Nothing here needs a display or touches pyplot, and the user's matplotlibrc plays no part.
"""

import io
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from hettui.core.progress import Progress, silent
from hettui.version import VERSION
from hettui.views.chart import Bars, Chart, Heat, Plot, Strips, Venn
from hettui.views.figures.heat import draw_heat
from hettui.views.figures.plot import draw_plot
from hettui.views.figures.rows import draw_bars, draw_strips
from hettui.views.figures.sheet import MARGIN, SMALL, STYLE, Sheet, height_of
from hettui.views.figures.venn import draw_venn

_DRAWERS: dict[type[Chart], Callable[[Any, Sheet], None]] = {
    Bars: draw_bars,
    Strips: draw_strips,
    Plot: draw_plot,
    Heat: draw_heat,
    Venn: draw_venn,
}
_STYLING = threading.Lock()  # matplotlib's settings belong to the whole process
_SCREEN_DPI = 160
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class _ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot is loaded."""
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=_SCREEN_DPI)
        return file.getvalue()


def figure_of(chart: Chart, width: float) -> Figure:
    """A chart as a matplotlib figure, `width` inches wide, to change or save."""
    with _styled():
        figure = _drawn(chart, width)
        figure.draw_without_rendering()  # ticks are made on first use, and take the style then
    return figure


def figure_bytes(
    charts: Sequence[Chart],
    format: str,
    width: float,
    progress: Progress = silent,
) -> bytes:
    """A PDF with a page for each chart, or the first as SVG or PNG. It holds no date.

    A figure alone has no title, which is left to its caption. Pages of several have one.
    """
    file = io.BytesIO()
    with _styled():
        if format == "pdf":
            metadata = {"Creator": f"hettui {VERSION}", "CreationDate": None}
            with PdfPages(file, metadata=metadata) as pages:
                for done, chart in enumerate(charts):
                    progress("Drawing", done, len(charts))
                    pages.savefig(_drawn(chart, width, titled=len(charts) > 1))
        elif format == "svg":
            figure = _drawn(charts[0], width, embeds_font=False)
            figure.savefig(file, format=format, metadata=_NO_METADATA)
        else:
            _drawn(charts[0], width).savefig(file, format=format)
    return file.getvalue()


def inline_svg(chart: Chart, width: float) -> tuple[str, str]:
    """The `viewBox` of a chart with no background, and the elements inside its `svg`."""
    file = io.StringIO()
    with _styled():
        figure = _drawn(chart, width, embeds_font=False)
        figure.savefig(file, format="svg", metadata=_NO_METADATA, transparent=True)
    drawing = file.getvalue()
    inside = drawing[drawing.index("<g ") : drawing.rindex("</svg>")]
    return "0 0 {:.2f} {:.2f}".format(*figure.get_size_inches() * 72), inside


@contextmanager
def _styled() -> Iterator[None]:
    with _STYLING, style.context(["default", STYLE]), warnings.catch_warnings():
        # Only SVG keeps such a character, and there the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _drawn(chart: Chart, width: float, titled: bool = False, embeds_font: bool = True) -> Figure:
    figure = _ShownFigure((width, MARGIN))
    FigureCanvasAgg(figure)
    layout = ConstrainedLayoutEngine(w_pad=0.03, h_pad=0.03, wspace=0.08, hspace=0)
    figure.set_layout_engine(layout)
    sheet = Sheet(figure, embeds_font)
    _DRAWERS[type(chart)](chart, sheet)
    foot = "\n".join(
        filter(None, [*sheet.footnotes, sheet.wrapped(chart.note, sheet.width, SMALL)])
    )
    head = sheet.wrapped(chart.title, sheet.width, most=3) if titled else ""
    below = height_of(foot) * 0.87 + MARGIN * bool(foot)
    heading = height_of(head) + MARGIN * bool(head)
    above = heading + sheet.key_height
    sheet.grow(below + above)
    height = figure.get_figheight()
    layout.set(rect=(0, below / height, 1, 1 - (below + above) / height))
    inches = figure.dpi_scale_trans
    figure.text(MARGIN, MARGIN / 2, foot, size=SMALL, va="bottom", transform=inches)
    figure.text(MARGIN, height - MARGIN, head, va="top", transform=inches)
    for legend in figure.legends:
        legend.set_bbox_to_anchor((0, 0, 1, 1 - heading / height))
    for axes in figure.axes:
        for artist in (*axes.lines, *axes.patches, *axes.collections):
            artist.set(clip_on=False, in_layout=False)  # so that a mark on an axis is whole
    return figure
