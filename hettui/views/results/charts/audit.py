"""Where a dataset's classes lie."""

from collections.abc import Iterator

from hettui.engine.audit.analysis import AuditResult
from hettui.views.chart import Chart, NoChart, Strips
from hettui.views.results.charts.bars import largest


def audit_charts(result: AuditResult) -> Iterator[Chart]:
    """Where each class lies in the data."""
    if result.classes.empty:
        yield NoChart.because("the data has no labels")
        return
    classes, cut = largest(result.classes)
    names = list(classes["label"])
    yield Strips(
        "classes",
        "Where each class lies",
        labels=names,
        heights=(result.spread / result.spread.sum().clip(lower=1)).loc[names].to_numpy(float),
        texts=[f"{rows:,}" for rows in classes["rows"]],
        span=(0, result.scope.rows),
        axis="flow",
        note=f"Each line has its own scale. On the right are its rows. {cut}".strip(),
    )
