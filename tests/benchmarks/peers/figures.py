"""The mapping's figures, straight from matplotlib, and a study's folder of results."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from tests.benchmarks.peers.groups import grouped
from tests.benchmarks.peers.mapping import mapping_of
from tests.benchmarks.peers.tables import checksum

SCORES = ["point", "collective", "contextual"]


def figure(data, output):
    bars(mapping_of(data.frame)).savefig(output)


def drawing(data, output):
    """For a panel that has its scores already. Their values do not change the time."""
    bars(pd.DataFrame(np.arange(21).reshape(7, 3), columns=SCORES)).savefig(output)


def study(data, by, output):
    """Each step's table as JSON, CSV and LaTeX, each figure as a PDF, and one page of them all."""
    folder, page = Path(output), [checksum(data.path)]
    folder.mkdir(exist_ok=True)
    attacks = mapping_of(data.frame)
    for name, table in {"map": attacks, "groups": grouped(data.frame, by)}.items():
        table.to_json(folder / f"{name}.json", orient="records", date_format="iso")
        table.to_csv(folder / f"{name}.csv")
        table.head(20).to_csv(folder / f"{name}.tex", sep="&", lineterminator=" \\\\\n")
        page.append(table.head(20).to_html())
    for chart in (bars, diagram):
        drawn, svg = chart(attacks), io.StringIO()
        drawn.savefig(folder / f"{chart.__name__}.pdf")
        drawn.savefig(svg, format="svg")
        page.append(svg.getvalue())
    (folder / "report.html").write_text("".join(page))


def bars(attacks):
    drawn = Figure((3.4, 2), layout="constrained")
    for axes, score in zip(drawn.subplots(1, 3, sharey=True), SCORES, strict=True):
        axes.barh(attacks.index.astype(str), attacks[score])
        axes.axvline(max(12.5, 0.9 * attacks[score].mean()), linestyle="--")
        axes.set_xlabel(score)
    return drawn


def diagram(attacks):
    drawn = Figure((3.4, 3.4), layout="constrained")
    axes = drawn.add_subplot(xlim=(-2, 2), ylim=(-2, 2))
    axes.set_axis_off()
    centres = np.array([(-0.5, 0.3), (0.5, 0.3), (0, -0.6)])
    for centre, score in zip(centres, SCORES, strict=True):
        axes.add_patch(Circle(centre, 1, fill=False))
        axes.text(*(2.5 * centre), score)
    for name, scores in attacks[SCORES].iterrows():
        axes.text(*((scores > 12.5).to_numpy() @ centres), name)
    return drawn
