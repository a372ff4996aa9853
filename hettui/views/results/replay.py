"""A replay, one of its windows, and a sweep."""

import math
from typing import Any

import pandas as pd

from hettui.core.wording import counted
from hettui.engine.replay.result import CELLS, ReplayResult
from hettui.engine.replay.settings import ReplaySettings
from hettui.engine.replay.sweep import SweepResult
from hettui.engine.replay.window import WhyNoise, Window, why_noise
from hettui.views.document import Table, View
from hettui.views.results.caveats import order_cautions, order_text
from hettui.views.results.charts.replay import replay_charts, sweep_charts, window_charts

_ORDER_EFFECT = "a window is not a stretch of real traffic"
HEADINGS = {
    "min_pts": "minPts",
    **{cell: cell.upper() for cell in CELLS},
    "flag_nothing_accuracy": "flag nothing",
    "mcc": "MCC",
    "flagged_share": "share flagged",
    "caught_share": "attacks caught",
}
_MEASURES = [*CELLS, "accuracy", "flag_nothing_accuracy", "mcc"]
_NOTE = "Flag nothing is the accuracy of raising no alarm at all."


def replay_view(run: ReplayResult) -> View:
    """The mean confusion matrix, and the share of each class that is flagged."""
    facts = {
        **_facts(run),
        "DBSCAN": f"eps {run.settings.eps:g}, minPts {run.settings.min_pts}",
        "Features": f"{len(run.features)} of {len(run.loadings)} kept: {', '.join(run.features)}",
        "Reported" if run.settings.mode == "collective" else "Flagged": shares_text(run),
    }
    tables = [_means_table(run)]
    if len(run.classes):
        tables.append(Table("By class", run.classes))
    return View(
        title="Sliding-window DBSCAN",
        facts=facts,
        tables=_headed(tables),
        data={
            **_data(run),
            "scope": run.scope,
            "order": run.order.verdict,
            "loadings": run.loadings,
        },
        cautions=replay_cautions(run),
        records=pd.DataFrame([run.summary]),
        charts=lambda: replay_charts(run),
    )


def sweep_view(result: SweepResult) -> View:
    """A line of measures for each pair of eps and minPts."""
    first = result.runs[0]
    suggested = {size: eps for size, eps in result.suggested_eps.items() if not math.isnan(eps)}
    facts = _facts(first)
    if suggested:
        facts["Suggested eps"] = ", ".join(f"{e:.3g} for minPts {k}" for k, e in suggested.items())
    table = result.table[["eps", "min_pts", *shown_measures(first)]]
    return View(
        title="DBSCAN over eps and minPts",
        facts=facts,
        tables=_headed([Table(_means_title(first), table, _note(first))]),
        data={
            "settings": result.settings,
            "scope": first.scope,
            "order": first.order.verdict,
            "runs": [_data(run) for run in result.runs],
            "suggested_eps": suggested,
        },
        cautions=replay_cautions(first),
        records=result.table,
        charts=lambda: sweep_charts(result),
    )


def window_view(window: Window) -> View:
    """One window's flagged flows, and what sets each apart."""
    run = window.run
    flows = window.run.flows
    reasons = [why_noise(window, place) for place in window.flagged]
    labels = flows.labels(window.rows[window.flagged])
    flagged = pd.DataFrame(
        {
            "row": [why.row for why in reasons],
            "class": [flows.classes.names[label] if flows.labelled else None for label in labels],
            "within_eps": [why.within_eps for why in reasons],
            "nearest": [why.neighbours["distance"].min() for why in reasons],
            "set_apart_by": [set_apart_by(why) for why in reasons],
        }
    )
    counts = run.windows.iloc[window.index]
    facts = _facts(run)
    if run.scored:
        facts["Counts"] = ", ".join(f"{cell.upper()} {counts[cell]:,}" for cell in CELLS)
    table = flagged.rename(columns=lambda name: name.replace("_", " "))
    return View(
        title=f"Window {window.index + 1:,} of {run.layout.count:,}",
        facts=facts,
        tables=(*_headed([_means_table(run)]), Table("Flagged flows", table)),
        data={**_data(run), "scope": run.scope, "window": counts, "flagged": flagged},
        cautions=replay_cautions(run),
        records=flagged,
        charts=lambda: window_charts(window),
    )


def why_view(window: Window, why: WhyNoise) -> View:
    """One flagged flow's features and nearest neighbours."""
    run = window.run
    neighbours = why.neighbours.drop(columns="position")
    return View(
        title=f"Why row {why.row:,} is noise in window {window.index + 1:,}",
        facts={**_facts(run), "Cause": why_text(why, run.settings)},
        tables=(Table("What sets it apart", why.features), Table("Nearest flows", neighbours)),
        data={
            "settings": run.settings,
            "scope": run.scope,
            "window": window.index + 1,
            "row": why.row,
            "within_eps": why.within_eps,
            "features": why.features,
            "neighbours": neighbours,
        },
        cautions=replay_cautions(run),
        charts=lambda: window_charts(window),
    )


def why_text(why: WhyNoise, settings: ReplaySettings) -> str:
    """Why DBSCAN calls a flow noise, in a sentence."""
    none_core = ", none of them core" if why.within_eps else ""
    found = f"It has {counted(why.within_eps, 'neighbour')} within eps {settings.eps:g}{none_core}"
    return f"{found}. To be core it needs {settings.min_pts - 1:,}."


def set_apart_by(why: WhyNoise) -> list[str]:
    """The few features that account for most of a flow's distance from its neighbours."""
    leading = why.features.head(3)
    return list(leading["feature"][leading["share"] >= why.features["share"].max() / 4])


def shares_text(run: ReplayResult) -> str:
    """The shares of all traffic and of attacks that are flagged."""
    caught = "" if math.isnan(run.caught_share) else f", {run.caught_share:.1%} of attacks"
    return f"{run.flagged_share:.1%} of traffic{caught}"


def replay_cautions(run: ReplayResult) -> tuple[str, ...]:
    """An unnatural order, or no labels to score the flags by."""
    cautions = order_cautions(run.order, run.scope, _ORDER_EFFECT)
    if not run.scored:
        fix = "normal class with --normal" if run.flows.labelled else "label column with --label"
        cautions.append(f"Flags cannot be checked against attacks. To score them, name the {fix}.")
    return tuple(cautions)


def _facts(run: ReplayResult) -> dict[str, str]:
    layout = run.layout
    windows = f"{counted(layout.count, 'window')} of {layout.size:,}, sliding by {layout.slide:,}"
    if run.settings.mode == "collective":
        windows += ", collective mode" + (", strict normal" if run.settings.strict_normal else "")
    return {"Data": str(run.scope), "Order": order_text(run.order), "Windows": windows}


def _data(run: ReplayResult) -> dict[str, Any]:
    return {
        "settings": run.settings,
        **run.settings.density._asdict(),
        "windows": run.layout.count,
        "features": run.features,
        "mean": run.mean,
        "flagged_share": run.flagged_share,
        "caught_share": run.caught_share,
        "classes": run.classes,
    }


def shown_measures(run: ReplayResult) -> list[str]:
    """The measures that a table shows. Without labels there is only the count of flags."""
    return _MEASURES if run.scored else ["flagged"]


def _means_table(run: ReplayResult) -> Table:
    return Table(_means_title(run), pd.DataFrame([run.mean])[shown_measures(run)], _note(run))


def _note(run: ReplayResult) -> str:
    return _NOTE if run.scored else ""


def _means_title(run: ReplayResult) -> str:
    by_batch = run.scored and run.settings.mode == "collective"
    return "Shares of batches" if by_batch else "Means over the windows"


def _headed(tables: list[Table]) -> tuple[Table, ...]:
    return tuple(Table(t.title, t.frame.rename(columns=HEADINGS), t.note) for t in tables)
