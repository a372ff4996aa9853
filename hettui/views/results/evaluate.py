"""The grid of datasets by detectors: overall, by type, by attack, in pairs and by rank."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.progress import Progress
from hettui.core.wording import capitalised, counted
from hettui.engine.evaluation.scores import Figures
from hettui.engine.evaluation.settings import SIGNIFICANCE
from hettui.engine.grid.result import Attack, EvaluateResult, difference
from hettui.engine.grid.settings import FLOORS
from hettui.engine.grid.type_effect import TypeEffect
from hettui.engine.report.inputs import short_names
from hettui.engine.scope import Scope
from hettui.views.document import Numeral, Table, View
from hettui.views.formats.saving import save_table
from hettui.views.results.caveats import excluded_fact, order_cautions
from hettui.views.results.charts.evaluate import evaluate_charts
from hettui.views.results.intervals import (
    INTERVALS_NOTE,
    difference_word,
    interval_text,
    p_text,
    rank_table,
)
from hettui.views.text import share_text

HEADINGS = {
    "auc": "ROC-AUC",
    "ap": "average precision",
    "recall": "recall",
    "conversation_auc": "ROC-AUC by conversation",
    "conversation_recall": "recall by conversation",
    "mcc": "MCC, own threshold",
}
TYPE_NOTE = "By each type, the resamples that keep it: ! is fragile, ~ passes only by chance."
_MISTAKE_COLUMNS = ["dataset", "detector", "row", "label", "mistake"]
_DIRECTION = "Scores are read as high for anomalies, so negate any that are high for normal rows."
_ORDER_EFFECT = "the types, and any detector that uses order, partly describe the file"


def evaluate_view(result: EvaluateResult) -> View:
    """One dataset is shown down to its attacks. Several are compared by type and by rank."""
    tables = [_overall_table(result, dataset) for dataset in result.datasets]
    tables += _type_tables(result)
    for detector in in_focus(result):
        tables += _attack_tables(result, detector)
        tables += _difference_tables(result, detector)
    if ranks := ranking(result):
        tables.append(ranks)
    return View(
        title="Detectors by attack and by anomaly type",
        facts=facts(result),
        tables=tuple(tables),
        data=_document(result),
        cautions=tuple(cautions(result)),
        records=result.results.assign(notes=result.results["notes"].map("; ".join)),
        charts=lambda: evaluate_charts(result, _namer(result)),
    )


def save_mistakes(result: EvaluateResult, path: Path, progress: Progress) -> None:
    """Save the flows that each detector but the floors missed, and its false alarms."""
    names = short_names(name for name in result.detectors if name.startswith(os.sep))
    parts = [
        (dataset, names.get(detector, detector), mistake, flows)
        for dataset in result.datasets
        for detector in result.detectors
        if detector not in FLOORS and result.overall(dataset, detector)
        for mistake, flows in (
            ("missed", result.missed(detector, dataset)),
            ("false alarm", result.false_alarms(detector, dataset)),
        )
    ]
    starts = [0, *accumulate(len(flows) for *_, flows in parts)]

    def lines(wanted: slice) -> pd.DataFrame:
        frames = []
        for start, (dataset, detector, mistake, flows) in zip(starts, parts, strict=False):
            rows = slice(max(wanted.start - start, 0), max(wanted.stop - start, 0))
            labels = np.array(flows.classes.names, object)[flows.labels(rows)]
            cells = (dataset, detector, flows.input_rows(rows), labels, mistake)
            frames.append(pd.DataFrame(dict(zip(_MISTAKE_COLUMNS, cells, strict=True))))
        return pd.concat(frames or [pd.DataFrame(columns=_MISTAKE_COLUMNS)], ignore_index=True)

    save_table(path, lines, starts[-1], next(iter(result.datasets.values())).whole, progress)


def facts(result: EvaluateResult) -> dict[str, str]:
    """The protocol, and what the grid says of types."""
    settings = result.settings
    fitted = "the first normal rows" if settings.with_baseline else "the scored rows, unlabelled"
    lines = {"Fitted on": fitted, "Recall": f"at {100 * settings.false_alarms:g}% false alarms"}
    lines |= excluded_fact(Scope.of(judged.whole) for judged in result.datasets.values())
    if settings.repeats > 1:
        lines["Seeds"] = f"{settings.repeats}, for detectors that draw random numbers"
    if effect := result.type_effect:
        lines["Type"] = _type_effect_text(effect)
    return lines


def cautions(result: EvaluateResult, with_notes: bool = True) -> Iterator[str]:
    """Failed cells, skipped datasets and rows out of their natural order; and the cells' notes."""
    several = len(result.datasets) > 1
    for dataset, cause in result.skipped.items():
        yield f"{dataset} is left out: {cause}."
    for dataset, judged in result.datasets.items():
        place = f"{dataset}: " if several else ""
        scope = Scope.of(judged.whole)
        yield from (place + line for line in order_cautions(judged.order, scope, _ORDER_EFFECT))
        if judged.attack_share > 0.5 and not result.settings.with_baseline:
            yield f"{place}Most rows are attacks, which then look normal. Try --with-baseline."
        if unjudged := len(judged.scored) - judged.judged_rows:
            yield f"{place}{counted(unjudged, 'row')} of no known class: scored, but not judged."
        for name in result.outside:
            cell = result.cells.get((dataset, name))
            if cell and cell.flows and cell.flows.overall["auc"].high < 0.5:
                yield f"{place}{name} ranks normal rows above attacks. {_DIRECTION}"
        noted: dict[str, list[str]] = {}
        for detector in result.detectors:
            if cell := result.cells.get((dataset, detector)):
                if cell.error:
                    yield f"{place}{detector} failed: {cell.error}"
                for note in cell.notes if with_notes else ():
                    noted.setdefault(note, []).append(detector)
        yield from (f"{place}{', '.join(names)}: {note}." for note, names in noted.items())


def in_focus(result: EvaluateResult) -> list[str]:
    """The detectors to show in detail: the user's own, or else the best on a single dataset."""
    if result.outside or len(result.datasets) > 1:
        return list(result.outside)
    judged = result.results[~result.results["floor"]].dropna(subset="auc")
    return judged.nlargest(1, "auc")["detector"].tolist()


def title(measure: str) -> str:
    """A measure's heading, to start a sentence."""
    return capitalised(HEADINGS[measure])


def type_text(attack: Attack) -> str:
    """An attack's type, the share of resamples that keep it, and the marks of `TYPE_NOTE`."""
    if attack.type is None or attack.kept is None:
        return "too few rows"
    marks = "!" * attack.fragile + "~" * bool(attack.passes_by_chance)
    return f"{attack.type} {share_text(attack.kept)}{marks}"


def detector_text(detector: str) -> str:
    """A detector's name, with a star for the floor that was chosen with the labels."""
    return f"{detector}*" if detector == FLOORS[1] else detector


def short_name(detector: str, among: Sequence[str]) -> str:
    """A detector without its module or folder, unless another would then read the same."""

    def cut(name: str) -> str:
        start = name.partition("(")[0]
        return name[max(start.rfind(":"), start.rfind(os.sep)) + 1 :]

    is_clear = [*map(cut, among)].count(cut(detector)) == 1
    return detector_text(cut(detector) if is_clear else detector)


def _namer(result: EvaluateResult) -> Callable[[str], str]:
    return partial(short_name, among=result.detectors)


def _cells(figures: Figures, *names: str) -> dict[str, Numeral]:
    return {HEADINGS[name]: interval_text(figures.get(name)) for name in names}


def _overall_table(result: EvaluateResult, dataset: str) -> Table:
    named = _namer(result)
    judged = result.datasets[dataset]
    rows = [
        {"detector": named(name), **_cells(figures, "auc", "ap", "recall", "mcc")}
        for name in result.detectors
        if (figures := result.overall(dataset, name))
    ]
    share = share_text(judged.attack_share)
    heading = f"{dataset}: {counted(judged.judged_rows, 'row')}, {share} attacks"
    is_last = dataset == list(result.datasets)[-1]
    note = f"{INTERVALS_NOTE} * Chosen with the labels." if is_last else ""
    return Table(heading, pd.DataFrame(rows), note)


def _type_tables(result: EvaluateResult) -> Iterator[Table]:
    named = _namer(result)
    for measure in ("auc", "recall"):
        rows = [
            {"detector": named(detector)}
            | {
                f"{kind} ({attacks})": interval_text(result.by_type(detector, kind).get(measure))
                for kind, attacks in result.attacks_by_type.items()
            }
            for detector in result.detectors
        ]
        if result.attacks_by_type:
            note = "Means over the attacks of each type, whose number is in the heading."
            note = note if measure == "recall" else ""
            yield Table(f"{title(measure)} by type", pd.DataFrame(rows), note)


def _attack_tables(result: EvaluateResult, detector: str) -> Iterator[Table]:
    named = _namer(result)
    for dataset, judged in result.datasets.items():
        if not result.overall(dataset, detector):
            continue
        figures = {one: result.by_attack(dataset, detector, one) for one in judged.attacks}
        measures = ["auc", "recall", *(["conversation_recall"] if judged.has_hosts else [])]
        rows = [
            {"attack": one.name, "type": type_text(one), "rows": one.rows}
            | _cells(figures[one], *measures)
            for one in sorted(figures, key=lambda one: figures[one]["recall"].value)
        ]
        yield Table(
            f"{named(detector)} on {dataset}, most missed first", pd.DataFrame(rows), TYPE_NOTE
        )


def _difference_tables(result: EvaluateResult, detector: str) -> Iterator[Table]:
    named = _namer(result)
    for dataset in result.datasets:
        own = result.overall(dataset, detector)
        rows = [
            {"against": named(other)}
            | _cells(gaps, "auc", "recall")
            | {"by ROC-AUC": difference_word(gaps["auc"])}
            for other in result.detectors
            if other != detector and (gaps := difference(own, result.overall(dataset, other)))
        ]
        if rows:
            yield Table(
                f"{named(detector)} less each other on {dataset}, paired", pd.DataFrame(rows)
            )


def ranking(result: EvaluateResult) -> Table | None:
    """The detectors' mean ranks, if there are several datasets."""
    ranks = result.ranks
    if not ranks or len(result.datasets) < 2:
        return None
    named = replace(ranks, table=ranks.table.rename(index=_namer(result)))
    return rank_table(named, "detector", "ROC-AUC")


def _type_effect_text(effect: TypeEffect) -> str:
    pays = effect.p < SIGNIFICANCE and effect.by_type > effect.overall
    answer = "predicts" if pays else "is not shown to predict"
    return (
        f"{answer} the best detector. Over {effect.attacks} attacks, mean ROC-AUC is "
        f"{effect.by_type:.2f} with the one that wins that type in the other datasets, and "
        f"{effect.overall:.2f} with their overall winner (p {p_text(effect.p)})"
    )


def _document(result: EvaluateResult) -> Mapping[str, Any]:
    keys = ["dataset", "detector"]
    cells = result.results.to_dict("records")
    for name, table in (("attacks", result.attacks), ("types", result.types)):
        parts = {key: part.drop(columns=keys) for key, part in table.groupby(keys)}
        for cell in cells:
            cell[name] = parts.get((cell["dataset"], cell["detector"]), [])
    ranks = result.ranks
    return {
        "settings": result.settings,
        "datasets": [
            {
                "dataset": name,
                "rows": judged.judged_rows,
                "baseline_rows": judged.baseline_rows,
                "attack_share": judged.attack_share,
                "order": judged.order.verdict,
            }
            for name, judged in result.datasets.items()
        ],
        "results": cells,
        "differences": result.differences,
        "ranks": ranks and ranks.table.reset_index(),
        "friedman_p": ranks and ranks.friedman_p,
        "type_effect": result.type_effect,
    }
