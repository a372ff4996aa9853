"""Overlapping labels and rare records, class by class."""

from collections.abc import Iterator

import pandas as pd

from hettui.views.chart import Bars, BarSeries, Chart, NoChart
from hettui.views.results.charts.bars import largest, share_bars
from hettui.views.text import cell_text


def overlap_charts(classes: pd.DataFrame) -> Iterator[Chart]:
    """How much of each class is identical to some of another."""
    shown, cut = largest(classes)
    series = [
        share_bars(f"{unit} shared, %", shown[f"shared_{unit}"] / shown[unit])
        for unit in ("rows", "records")
    ]
    title = "What each class shares with another"
    yield Bars("classes", title, list(shown["label"]), series, note=cut)


def rare_charts(classes: pd.DataFrame) -> Iterator[Chart]:
    """Each class's ROC-AUC by both scores, at one support."""
    if classes.empty or classes["mtsc_auc"].isna().all():
        yield NoChart.because("the data has no normal rows and attacks to score the ranking by")
        return
    shown, cut = largest(classes.dropna(subset="mtsc_auc"))
    series = []
    for score in ("mtsc", "odmad"):
        areas = list(shown[f"{score}_auc"])
        name = f"{score.upper()}, ROC-AUC"
        texts = [cell_text(area, 2) for area in areas]
        series.append(BarSeries(name, areas, texts, chances=[0.5] * len(areas), most=1))
    yield Bars("classes", "Each class against normal", list(shown["label"]), series, note=cut)
