"""How well the scores agree with labels that they never saw, beside trivial detectors."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Ints
from hettui.engine.detect.facts import SECONDS_A_FLOW, has_hosts, roles_of
from hettui.engine.evaluation.bootstrap import Bootstrap, Estimate
from hettui.engine.evaluation.floors import BestColumn, blind_figures
from hettui.engine.evaluation.roc import ScoreArray
from hettui.engine.evaluation.scores import Figures, judge, judge_flags
from hettui.engine.evaluation.truth import judged_labels
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_EPISODE = ["class", "source", "period"]
_MEASURES = {
    "roc_auc": "auc",
    "average_precision": "ap",
    "mcc": "mcc",
    "false_alarm_rate": "own_false_alarms",
    "recall": "own_recall",
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """This detector beside flagging nothing, flagging everything and the best single column."""

    figures: dict[str, Figures]
    """By detector, and then by the columns of `detectors`."""
    classes: pd.DataFrame
    """Each attack's `recall` by flow and `incident_recall` by episode."""
    recalls: dict[str, Estimate]
    """Each attack's recall by flow, with its interval."""
    best_column: str | None

    @property
    def detectors(self) -> pd.DataFrame:
        """A row for each detector. A figure that needs a class with no rows is NaN."""
        return pd.DataFrame(
            {"detector": name}
            | {one: found[one].value if one in found else math.nan for one in _MEASURES}
            for name, found in self.figures.items()
        )


def evaluate(flows: Flows, scores: ScoreArray, flagged: Bools, gap: float) -> Evaluation:
    """Judge each row's score and flag. Episodes of an attack lie `gap` seconds apart."""
    labels = judged_labels(flows)
    bootstrap = Bootstrap.of(labels)
    has_both = NORMAL in bootstrap.strata and len(bootstrap.strata) > 1
    flags, recalls = judge_flags(flagged, bootstrap)
    found = {
        "hettui": flags | (judge(scores, bootstrap, 0).overall if has_both else {}),
        "flag nothing": blind_figures(bootstrap, flags=False),
        "flag everything": blind_figures(bootstrap, flags=True),
    }
    column = BestColumn.of(flows, labels) if has_both else None
    if column:
        values = column.scores(flows)
        found["best single column"] = judge(values, bootstrap, 0, values >= column.cut).overall
    figures = {
        name: {measure: one[key] for measure, key in _MEASURES.items() if key in one}
        for name, one in found.items()
    }
    return Evaluation(
        figures=figures,
        classes=_by_class(flows, labels, flagged, gap),
        recalls={flows.classes.names[label]: one for label, one in recalls.items()},
        best_column=column.name if column else None,
    )


def _by_class(flows: Flows, labels: Ints, flagged: Bools, gap: float) -> pd.DataFrame:
    """A true incident is one source's flows of one class, until a period of `gap` has none."""
    jobs = [
        (flows, block, labels[block], flagged, gap) for block in flows.runner.blocks(len(flows), 1)
    ]
    parts = flows.runner.here.stream(_cells, jobs)
    cells = pd.concat(parts).groupby(_EPISODE).sum().reset_index()
    before = cells.shift(fill_value=0)
    same = (cells["class"] == before["class"]) & (cells["source"] == before["source"])
    episode = (~same | (cells["period"] - before["period"] > 1)).cumsum().rename("episode")
    episodes = cells.groupby(["class", episode])[["flows", "flagged"]].sum()
    totals = episodes.assign(incidents=1, found=episodes["flagged"] > 0).groupby("class").sum()
    table = pd.DataFrame(
        {
            "attack": [flows.classes.names[number] for number in totals.index],
            "flows": totals["flows"],
            "recall": totals["flagged"] / totals["flows"],
            "incidents": totals["incidents"],
            "incident_recall": totals["found"] / totals["incidents"],
        }
    )
    return table.reset_index(drop=True)


def _cells(flows: Flows, block: slice, labels: Ints, flagged: Bools, gap: float) -> pd.DataFrame:
    roles = roles_of(flows)
    rows = block.start + np.flatnonzero(labels > NORMAL)
    cells = pd.DataFrame({"class": labels[rows - block.start], "source": 0})
    if has_hosts(roles):
        cells["source"] = flows.read(rows, [roles[Role.SOURCE].name])[0]
    clock = roles.get(Role.TIME)
    times = flows.read(rows, [clock.name])[0] if clock else rows * SECONDS_A_FLOW
    cells = cells.assign(period=times // gap, flagged=flagged[rows].astype(int), flows=1)
    return cells.groupby(_EPISODE, sort=False).sum().reset_index()
