"""How well the detector finds attacks in nine families of logs, and what it finds when planted."""

import itertools

import numpy as np
import pandas as pd

import hettui
from hettui.engine.detect.analysis import NO_BASELINE, score_flows
from hettui.engine.detect.learning import learn
from hettui.engine.detect.parameters import Parameters
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.evaluation.roc import roc_area
from hettui.engine.evaluation.truth import judged_labels
from tests import real_data
from tests.benchmarks import detect_sets as sets
from tests.real_data import SHARED

WEIGHTS = {"damping": (0.5, 1.0), "kind_share": (0.25, 0.5), "source": (0.5, 1.0)}
THRESHOLDS = (2.0, 2.25, 2.5, 2.75, 3.0, 3.5)
CUTS = {
    "false_alarms": (0.002, 0.005, 0.01, 0.02),
    "most_false_alarms": (0.0, 0.02, 0.04),
    "least_threshold": (1.5, 2.0),
}
CUT_CHOICES = list(itertools.product(*CUTS.values()))
MOST_FLAGGED = {False: 0.02, True: 0.03}


def run():
    families = sets.families()
    print(f"| | {' | '.join(families)} | Mean |\n|{'---|' * (len(families) + 2)}")
    _as_shipped(families)
    for with_baseline in False, True:
        _family_left_out(families, with_baseline)
    _false_alarms(families)
    _other_sets()


def _line(name, figures):
    cells = " | ".join(f"{figure:.3f}" for figure in [*figures, np.mean(figures)])
    print(f"| {name} | {cells} |", flush=True)


def _evaluated(logs, **options):
    """Each log's line of `hettui evaluate`."""
    each = (hettui.evaluate(log, detector="hettui", **options).results for log in logs)
    return pd.concat(each).query("detector == 'hettui'")


def _as_shipped(families):
    for name, options in ("No baseline", {}), ("Baseline", {"with_baseline": True}):
        found = [_evaluated(logs, **options) for logs in families.values()]
        for title, column in ("ROC-AUC", "auc"), ("MCC", "mcc"), ("flagged", "own_false_alarms"):
            _line(f"{name}: {title}", [lines[column].mean() for lines in found])
        _line(f"{name}: flagged, worst log", [one["own_false_alarms"].max() for one in found])
    seeds = range(sets.THINNINGS)
    thinned = ([sets.thinned(log, s) for log in logs for s in seeds] for logs in families.values())
    _line("Thinned to 2%: ROC-AUC", [_evaluated(logs)["auc"].mean() for logs in thinned])


def _family_left_out(families, with_baseline):
    """Each family is judged by the constants with the best MCC on the others, within the limit."""
    grid = [dict(zip(WEIGHTS, one, strict=True)) for one in itertools.product(*WEIGHTS.values())]
    each = [
        [np.mean([_cuts(log, Parameters(**weights), with_baseline) for log in logs], axis=0)
         for logs in families.values()]
        for weights in grid
    ]  # fmt: skip
    figures = np.concatenate(np.swapaxes(each, 1, 2))  # by choice, family and measure
    others = (figures.sum(axis=1, keepdims=True) - figures) / (len(families) - 1)
    excess = np.maximum(others[..., 2] - MOST_FLAGGED[with_baseline], 0)
    chosen = figures[(others[..., 1] - 100 * excess).argmax(axis=0), range(len(families))]
    name = "Left out, baseline" if with_baseline else "Left out, no baseline"
    for title, line in zip(("ROC-AUC", "MCC", "flagged"), chosen.T, strict=True):
        _line(f"{name}: {title}", line)


def _cuts(log, parameters, with_baseline):
    """ROC-AUC, MCC and the share of normal flows flagged, at each threshold that may be chosen."""
    baseline = NO_BASELINE
    thresholds = THRESHOLDS
    if with_baseline:
        first, log = sets.baseline_and_rest(log)
        baseline = learn(first, parameters=parameters)
        choices = (parameters._replace(**dict(zip(CUTS, one, strict=True))) for one in CUT_CHOICES)
        thresholds = [baseline.fitted.default_threshold(choice) for choice in choices]
    labels = judged_labels(log)
    scores = score_flows(log, baseline=baseline, parameters=parameters).totals()[labels >= 0]
    actual = labels[labels >= 0] > 0
    tables = [Confusion.of(actual, scores > threshold) for threshold in thresholds]
    auc = roc_area(actual, scores)
    return [(auc, table.mcc, table.false_alarm_rate) for table in tables]


def _false_alarms(families):
    """The rate on the second half of a log's normal rows, with the first half as its baseline."""
    print("\n| --false-alarms | Logs with no drift | Within a factor of two | Median rate |")
    print("|---|---|---|---|")
    normal = [sets.benign(log) for logs in families.values() for log in logs]
    halves = [np.array_split(np.arange(len(log)), 2) for log in normal]
    for share in 0.01, 0.05:
        results = (
            hettui.detect(
                log.select(b, "later"), baseline=log.select(a, "first"), false_alarms=share
            )
            for log, (a, b) in zip(normal, halves, strict=True)
        )
        rates = np.array([one.flagged.mean() for one in results if not one.drift.drifted])
        within = np.sum((rates >= share / 2) & (rates <= share * 2))
        print(
            f"| {share} | {len(rates)} | {within} | {np.median(rates):.4f} |",
            np.sort(rates).round(3),
        )


def _other_sets():
    kdd = hettui.load(SHARED / real_data.KDD)
    others = {
        "The rest of KDD": kdd.select(np.arange(150_000, len(kdd)), "the rest"),
        "NSL train": hettui.load(SHARED / real_data.NSL_TRAIN),
        "UNSW partition": hettui.load(SHARED / real_data.UNSW_PARTITION, exclude=sets.TTL),
        "NF-BoT-IoT": hettui.load(SHARED / "data/flows/nf-bot-iot-v2_shuffled_head5000.csv"),
    }
    print("\n| Other sets | Attacks | ROC-AUC | MCC | Flagged |\n|---|---|---|---|---|")
    for name, flows in others.items():
        (line,) = _evaluated([flows]).itertuples()
        figures = (flows.labels() > 0).mean(), line.auc, line.mcc, line.own_false_alarms
        print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")
