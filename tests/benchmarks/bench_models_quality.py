"""How well each model does on rows that it has not seen: means over three seeds."""

import numpy as np
import pandas as pd

import hettui
from hettui.engine.models.registry import MODELS
from hettui.views.results.intervals import interval_text, with_intervals
from tests.real_data import KDD, NSL_TEST, NSL_TRAIN, SHARED, UNSW, UNSW_PARTITION

REPEATS = 3
FOUR = range(1, 5)
VOTERS = ["enhanced-adaboost", "adaboost", "forest"]


def run():
    unsw()
    kdd()
    nsl_kdd()
    copies()


def unsw():
    models = [name for name in MODELS if name not in ("lm-network", "adaboost", VOTERS[0])]
    columns = ["detection_rate", "false_alarm_rate", "macro_f1", "example_f1"]
    results = _seeded(UNSW_PARTITION, model=models)
    _show("UNSW-NB15 partition, 70/30", results, columns)


def kdd():
    results = _seeded(KDD, model=[*VOTERS, "boosted"], families=True)
    _show("KDD 10% by family, 70/30", results, _BY_FAMILY)


def nsl_kdd():
    results = _seeded(NSL_TRAIN, model=[*VOTERS, "boosted"], families=True, test=SHARED / NSL_TEST)
    _show("NSL-KDD by family, the 20% training file to KDDTest+", results, _BY_FAMILY)


_BY_FAMILY = ["accuracy", "macro_f1", "DoS", "Probe", "R2L", "U2R"]


def _seeded(path, **options):
    return hettui.compare(SHARED / path, repeats=REPEATS, **options)


def _show(title, result, columns):
    """A class's column is its recall."""
    lines = {}
    for name, run in result.runs.items():
        recalls = {label: one["recall"] for label, one in run.evaluation.by_class.items()}
        lines[name] = {key: interval_text((run.figures | recalls)[key]) for key in columns}
    print(f"{title}\n{pd.DataFrame(lines).T.to_string()}\n", flush=True)
    print(result.differences.query("measure == 'macro_f1'").round(3).to_string(), "\n")
    for run in result.runs.values():
        if len(run.voters):
            print(with_intervals(run.voters).to_string(), "\n", flush=True)


def copies():
    """Macro F1 of the forest on the UNSW slice, with moved copies of each attack row added."""
    flows = hettui.load(SHARED / UNSW)
    frame = flows.frame(columns=flows.behaviour)
    numbers = [name for name in frame.select_dtypes("number") if "port" not in name]
    frame["label"] = np.array(flows.classes.names)[flows.labels()]
    attacks = frame[frame["label"] != "normal"]
    random = np.random.default_rng(0)

    def noisy(share):
        noise = random.uniform(-share, share, (len(attacks), len(numbers)))
        return attacks.assign(**attacks[numbers] * (1 + noise))

    trials = {
        "none": [],
        "4, dur + n millionths": [attacks.assign(dur=attacks["dur"] + n * 1e-6) for n in FOUR],
        "4, sbytes + n": [attacks.assign(sbytes=attacks["sbytes"] + n) for n in FOUR],
        "30, every number within 0.1%": [noisy(0.001) for _ in range(30)],
        "4, every number within 1%": [noisy(0.01) for _ in FOUR],
        "4, dur up by n times 5%": [
            attacks.assign(dur=attacks["dur"] * (1 + n / 20)) for n in FOUR
        ],
        "4, dur up by n times 5% and ct_srv_src + n": [
            attacks.assign(dur=attacks["dur"] * (1 + n / 20), ct_srv_src=attacks["ct_srv_src"] + n)
            for n in FOUR
        ],
    }
    for name, added in trials.items():
        result = hettui.train(pd.concat([frame, *added]), model="forest", repeats=REPEATS)
        print(f"{name}: {interval_text(result.figures['macro_f1'])}", flush=True)
