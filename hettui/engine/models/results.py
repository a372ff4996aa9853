"""What `train`, `predict` and `compare` give."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from hettui.core.arrays import Ints
from hettui.engine.evaluation.bootstrap import Estimate, as_columns, pool
from hettui.engine.evaluation.classification import ClassificationReport
from hettui.engine.evaluation.ranks import MeanRanks
from hettui.engine.evaluation.scores import Figures
from hettui.engine.models.fitting import PredictedLabels, Trained
from hettui.engine.models.measuring import MajorityClassifier
from hettui.engine.models.settings import CompareSettings, TrainSettings
from hettui.engine.models.storage import save_model
from hettui.engine.scope import Scope

MAIN_MEASURES = ("detection_rate", "false_alarm_rate", "accuracy", "macro_f1")
"""Those in which models, and splits, are set against each other."""
_DIFFERENCE = ["measure", "difference", "difference_low", "difference_high"]


@dataclass(frozen=True, eq=False)
class Measured:
    """One model, and how it did. With nothing to measure on, the tables are empty."""

    model: Trained
    evaluation: ClassificationReport | None
    baseline: MajorityClassifier | None
    cautions: tuple[str, ...]

    @property
    def figures(self) -> Figures:
        """Each measure, with its interval."""
        return self.evaluation.figures if self.evaluation else {}

    @property
    def metrics(self) -> dict[str, float]:
        """Accuracy, macro F1, the example-based measures, and the rates of alarms, by name."""
        return self.evaluation.metrics if self.evaluation else {}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each of `metrics`."""
        return self.evaluation.intervals if self.evaluation else {}

    @property
    def classes(self) -> pd.DataFrame:
        """Each class's measures."""
        return self.evaluation.classes if self.evaluation else pd.DataFrame()

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrix: true classes by predicted ones."""
        return self.evaluation.confusion if self.evaluation else pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Run(Measured):
    """One model, as trained and measured by `train` or `compare`."""

    seconds: float
    """The wall time of encoding and fitting it once."""
    curves: dict[str, list[float]]
    voters: pd.DataFrame
    """For a model that is a vote: each voter alone, and the rows on which the vote differs."""
    inputs: tuple[str, ...]
    training_rows: dict[str, int]
    """By class."""
    repeats: tuple[Figures, ...]
    """Each seed's figures, before they were pooled."""
    by_split: dict[str, Figures]
    """The pooled figures under each kind of split that was run."""

    @property
    def classes(self) -> pd.DataFrame:
        """Each class's measures, its `rows` that were measured on, and its `training_rows`."""
        if not self.evaluation:
            return pd.DataFrame()
        measured = self.evaluation.classes.set_index("class")
        spelled = {name.casefold(): name for name in measured.index}
        counts = {
            name if name in measured.index else spelled.get(name.casefold(), name): rows
            for name, rows in self.training_rows.items()
        }
        table = measured.reindex(pd.Index(dict.fromkeys([*measured.index, *counts]), name="class"))
        table["rows"] = table["rows"].fillna(0).astype(int)
        table["training_rows"] = [counts.get(name, 0) for name in table.index]
        return table.reset_index()

    @property
    def gaps(self) -> pd.DataFrame:
        """Each main measure under a split by time or host, less that under the random one."""
        random = self.by_split.get("random", {})
        lines = [
            (kind, name, *(figures[name] - random[name]).columns("difference").values())
            for kind, figures in self.by_split.items()
            for name in MAIN_MEASURES
            if kind != "random" and name in figures and name in random
        ]
        return pd.DataFrame(lines, columns=["split", *_DIFFERENCE])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `predict` can load."""
        save_model(self.model, Path(path), self.inputs)


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """Which rows were trained on, and what was measured on."""

    scope: Scope
    kind: str
    """`random`, `time` or `host`."""
    distinct_rows: int
    training_rows_by_class: dict[str, int]
    held_out: Ints
    """The positions of the rows that were held out."""
    test: Scope | None
    """The separate data that stood in for them."""
    redrawn: float
    """The share that another seed holds out anew: 0 where the test never changes."""

    @property
    def training_rows(self) -> int:
        """The rows that were not held out."""
        return sum(self.training_rows_by_class.values())


class Repeats:
    """Gathers a model's runs. The first is kept whole, and of the others only the figures."""

    first: Run
    split: TrainTestSplit

    def __init__(self) -> None:
        self._measured: dict[
            tuple[str, float], list[tuple[ClassificationReport, MajorityClassifier]]
        ] = {}
        self._seconds: list[float] = []

    def __len__(self) -> int:
        return len(self._seconds)

    def add(self, run: Run, split: TrainTestSplit) -> None:
        """Take in the run of one split and seed."""
        if not self:
            self.first = run
            self.split = split
        if run.evaluation and run.baseline:
            report = run.evaluation.without_rows() if self else run.evaluation
            self._measured.setdefault((split.kind, split.redrawn), []).append(
                (report, run.baseline)
            )
        self._seconds.append(run.seconds)

    def pooled(self, cautions: Sequence[str]) -> Run:
        """The first run, with the figures of all, and with more cautions."""
        run = replace(self.first, cautions=tuple(dict.fromkeys([*self.first.cautions, *cautions])))
        if not self._measured:
            return run
        reports, baselines = zip(*self._measured[self.split.kind, self.split.redrawn], strict=True)
        trivial = pool([one.figures for one in baselines], self.split.redrawn)
        return replace(
            run,
            evaluation=ClassificationReport.pooled(reports, self.split.redrawn),
            baseline=MajorityClassifier(baselines[0].name, trivial),
            seconds=float(np.mean(self._seconds)),
            repeats=tuple(report.figures for report in reports),
            by_split={
                kind: pool([report.figures for report, _ in runs], redrawn)
                for (kind, redrawn), runs in self._measured.items()
            },
        )


@dataclass(frozen=True, eq=False)
class TrainResult(Run):
    """What `train` gives."""

    split: TrainTestSplit
    settings: TrainSettings


@dataclass(frozen=True, eq=False)
class CompareResult:
    """What `compare` gives: a run for each model, all on the same splits."""

    runs: dict[str, Run]
    failures: dict[str, str]
    """Why each model that has no run failed."""
    split: TrainTestSplit
    settings: CompareSettings

    def agrees_with(self, settings: CompareSettings, split: TrainTestSplit) -> bool:
        """Whether its runs hold for these settings, whichever models they name."""
        alike = replace(settings, model=self.settings.model) == self.settings
        same_data = split.scope == self.split.scope
        return alike and same_data and np.array_equal(split.held_out, self.split.held_out)

    @property
    def models(self) -> pd.DataFrame:
        """A row a model: its name, metrics and seconds, then intervals, and any `error`."""
        lines = [
            {"model": name, **run.metrics, "seconds": run.seconds} | as_columns(run.figures)
            for name, run in self.runs.items()
        ]
        lines += [{"model": name, "error": cause} for name, cause in self.failures.items()]
        return pd.DataFrame(lines)

    @property
    def ranked(self) -> list[str]:
        """The models' names, from the highest macro F1 down."""
        return sorted(self.runs, key=lambda name: -self.runs[name].metrics["macro_f1"])

    def difference(self, model: str, other: str) -> dict[str, Estimate]:
        """One model's figures less another's, paired by split and by resample."""
        pairs = zip(self.runs[model].repeats, self.runs[other].repeats, strict=True)
        each = [{name: ours[name] - theirs[name] for name in ours} for ours, theirs in pairs]
        return pool(each, self.split.redrawn)

    @property
    def differences(self) -> pd.DataFrame:
        """`model` less `other`, for each pair and main measure. `clear` if that cannot be 0."""
        lines = [
            (model, other, name, *gap.columns("difference").values(), gap.low > 0 or gap.high < 0)
            for model, other in combinations(self.ranked, 2)
            for name, gap in self.difference(model, other).items()
            if name in MAIN_MEASURES
        ]
        return pd.DataFrame(lines, columns=["model", "other", *_DIFFERENCE, "clear"])


@dataclass(frozen=True, eq=False)
class DatasetsResult:
    """What `compare` gives for several datasets: a comparison on each."""

    datasets: dict[str, CompareResult]
    failures: dict[str, str]
    """Why each dataset that has no comparison failed."""
    settings: CompareSettings

    @property
    def models(self) -> pd.DataFrame:
        """A row for each dataset and model."""
        tables = {name: result.models for name, result in self.datasets.items()}
        return pd.concat(tables, names=["dataset"]).reset_index("dataset").reset_index(drop=True)

    @property
    def ranks(self) -> MeanRanks | None:
        """The models' mean ranks by macro F1. None, unless two models ran on two datasets."""
        return MeanRanks.of(self.models.pivot(index="dataset", columns="model", values="macro_f1"))


@dataclass(frozen=True, eq=False)
class PredictResult(Measured):
    """What `predict` gives: each row's labels, measured if it has true ones."""

    scope: Scope
    predicted: PredictedLabels
    input_rows: Ints
    seen_rows: int | None
    """The model's training rows and their near-duplicates. None if it has no fingerprints."""
    shortcut_columns: tuple[str, ...]
    """The columns that the model reads which hold a shortcut to these rows' labels."""

    @property
    def seen_share(self) -> float | None:
        """`seen_rows` as a share of all."""
        return None if self.seen_rows is None else self.seen_rows / len(self.input_rows)

    @property
    def predictions(self) -> pd.DataFrame:
        """`row` and `predicted`, in the order of the input."""
        return self.lines(slice(None))

    @property
    def counts(self) -> pd.DataFrame:
        """How many rows got each answer, commonest first."""
        counts = self.predicted.names().value_counts()
        given = counts[counts > 0]
        return pd.DataFrame({"predicted": given.index.astype(str), "rows": given.to_numpy()})

    def lines(self, lines: slice) -> pd.DataFrame:
        """A stretch of `predictions`."""
        places = self._in_input_order[lines]
        names = self.predicted.names(places)
        return pd.DataFrame({"row": self.input_rows[places], "predicted": names})

    @cached_property
    def _in_input_order(self) -> Ints:
        return np.argsort(self.input_rows, kind="stable")
