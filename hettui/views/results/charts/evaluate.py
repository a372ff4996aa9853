"""Detectors: their curves, and how each does by type and by attack."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats
from hettui.engine.grid.result import EvaluateResult
from hettui.engine.grid.settings import FLOORS
from hettui.views.chart import Bars, Chart, Line, NoChart, Plot
from hettui.views.results.charts.bars import MOST_LINES, estimate_bars
from hettui.views.results.intervals import figure_text

_MOST_CURVES = 4


def evaluate_charts(result: EvaluateResult, shown: Callable[[str], str]) -> Iterator[Chart]:
    """With one dataset its curves come first. With several, the detectors by type do."""
    several = len(result.datasets) > 1
    names = {detector: shown(detector) for detector in result.detectors}
    if several:
        yield from _by_type(result, names)
    for dataset in result.datasets:
        suffix = f" {dataset}" if several else ""
        if ranked := _ranked(result, dataset):
            yield from _curves(result, dataset, ranked, names, suffix)
            yield _by_attack(result, dataset, ranked[:3], names, suffix)
    if not several:
        yield from _by_type(result, names)


def curve_points(curve: pd.DataFrame) -> list[tuple[Floats, Floats]]:
    """Both curves. Precision goes in steps, since a line between tied scores would flatter it."""
    recall = np.append(0, curve["recall"])
    steps = recall.repeat(2)[1:-1], curve["precision"].to_numpy().repeat(2)
    return [(np.append(0, curve["false_alarms"]), recall), steps]


def _ranked(result: EvaluateResult, dataset: str) -> list[str]:
    """The user's own detectors, then the others from the best down, and last the floors."""
    areas = {
        detector: figures["auc"].value
        for detector in result.detectors
        if (figures := result.overall(dataset, detector))
    }
    return sorted(areas, key=lambda one: (one not in result.outside, one in FLOORS, -areas[one]))


def _curves(
    result: EvaluateResult, dataset: str, ranked: list[str], names: Mapping[str, str], suffix: str
) -> Iterator[Chart]:
    drawn = ranked[:_MOST_CURVES]
    roc: list[Line] = []
    precision: list[Line] = []
    for detector in drawn:
        judgement = result.cells[dataset, detector].flows
        assert judgement
        for lines, measure, word, (x, y), band in zip(
            (roc, precision),
            ("auc", "ap"),
            ("AUC", "AP"),
            curve_points(judgement.curve),
            judgement.bands,
            strict=True,
        ):
            name = f"{names[detector]}, {word} {figure_text(judgement.overall[measure])}"
            lines.append(Line(name, x, y, (band.places, *band.edges)))
    share = result.datasets[dataset].attack_share
    roc.append(Line("chance", [0, 1], [0, 1], is_guide=True))
    precision.append(Line("chance", [0, 1], [share, share], is_guide=True))
    notes = ["Bands are 95% intervals at each point."]
    if result.settings.repeats > 1:
        notes.append("Curves are of the first seed.")
    if len(ranked) > len(drawn):
        notes.append(f"{len(drawn)} of {len(ranked)} detectors are drawn.")
    note = " ".join(notes + _stars(drawn))
    title = f"ROC on {dataset}"
    yield Plot(f"roc{suffix}", title, "false-alarm rate", "recall", roc, is_unit=True, note=note)
    title = f"Precision and recall on {dataset}"
    yield Plot(f"pr{suffix}", title, "recall", "precision", precision, is_unit=True, note=note)


def _by_type(result: EvaluateResult, names: Mapping[str, str]) -> Iterator[Chart]:
    if not result.attacks_by_type:
        yield NoChart.because("no attack has enough rows to be given a type")
        return
    for name, measure, heading in (
        ("types", "auc", "ROC-AUC"),
        ("recall by type", "recall", _recall_text(result)),
    ):
        series = [
            estimate_bars(
                f"{kind} ({attacks})", (result.by_type(one, kind).get(measure) for one in names)
            )
            for kind, attacks in result.attacks_by_type.items()
        ]
        note = f"{heading}: the mean over a type's attacks, whose number is in its heading."
        note = " ".join([note, *_stars(list(names))])
        yield Bars(name, f"{heading}, by type", list(names.values()), series, note=note)


def _by_attack(
    result: EvaluateResult, dataset: str, drawn: list[str], names: Mapping[str, str], suffix: str
) -> Chart:
    every = result.datasets[dataset].attacks
    attacks = sorted(every, key=lambda attack: -attack.rows)[:MOST_LINES]
    series = [
        estimate_bars(names[one], (result.by_attack(dataset, one, a)["recall"] for a in attacks))
        for one in drawn
    ]
    notes = [f"{_recall_text(result)}.", *_stars(drawn)]
    if len(every) > len(attacks):
        notes.append(f"These are the {len(attacks)} largest of {len(every):,} attacks.")
    labels = [attack.name for attack in attacks]
    title = f"Recall of each attack in {dataset}"
    return Bars(f"attacks{suffix}", title, labels, series, note=" ".join(notes))


def _recall_text(result: EvaluateResult) -> str:
    return f"Recall at {100 * result.settings.false_alarms:g}% false alarms"


def _stars(detectors: list[str]) -> list[str]:
    return ["*\N{NO-BREAK SPACE}Chosen with the labels."] * (FLOORS[1] in detectors)
