"""How well the detector finds attacks on six labelled sets, beside PyOD's detectors."""

import itertools
import warnings

import numpy as np
from sklearn.preprocessing import StandardScaler

import hettui
from hettui.engine.detect.analysis import NO_BASELINE, scores_of
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.detector import Detector
from hettui.engine.detect.recipe import ALONE, WITH_BASELINE
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.evaluation.confusion import Confusion
from hettui.engine.evaluation.roc import roc_area
from tests import real_data
from tests.benchmarks import detect_sets as sets
from tests.real_data import SHARED

PEER_ROWS = 10_000
"""Peers fit on at most this many random rows, and are judged on at most as many."""
PEER_THINNINGS = 3
SCALES = (0, 0.5, 1, 2)
THRESHOLDS = np.arange(1, 4.01, 0.25)


def run(peers=True):
    data = {name: sets.labelled_set(name) for name in sets.FILES}
    print(f"| | {' | '.join(data)} | Mean |\n|{'---|' * (len(data) + 2)}")
    natural = [[_terms(flows)] for flows in data.values()]
    thinned = [
        [_terms(sets.thinned(flows, seed)) for seed in range(sets.THINNINGS)]
        for flows in data.values()
    ]
    splits = [sets.baseline_and_rest(flows) for flows in data.values()]
    based = [[_terms(rest, Baseline.of(first))] for first, rest in splits]
    _without_baseline(data, natural, thinned)
    _with_baseline(based)
    _in_arrival_order()
    _leaving_one_out(natural, thinned, based)
    if peers:
        _peers(data, splits)
    _top_incidents(data)
    _other_sets()


def _terms(flows, baseline=NO_BASELINE):
    scan = Detector.suited_to(flows, AlertSettings(), baseline).scan(flows)
    return np.concatenate([scored.terms for scored in scan]), flows.labels() > 0


def _auc(cases, scales=None):
    return np.mean([roc_area(actual, _scores(terms, scales)) for terms, actual in cases])


def _table(cases, threshold, scales=None):
    ((terms, actual),) = cases
    return Confusion.of(actual, _scores(terms, scales) > threshold)


def _scores(terms, scales):
    return terms @ np.asarray(np.ones(terms.shape[1]) if scales is None else scales, np.float32)


def _line(name, figures):
    print(
        f"| {name} | {' | '.join(f'{x:.3f}' for x in [*figures, np.mean(figures)])} |", flush=True
    )


def _without_baseline(data, natural, thinned):
    _line("No baseline: ROC-AUC", [_auc(cases) for cases in natural])
    _line("No baseline: MCC", [_table(cases, ALONE.threshold).mcc for cases in natural])
    _line("Thinned to 2%: ROC-AUC", [_auc(cases) for cases in thinned])
    flagged = [(scores_of(sets.benign(flows)) > ALONE.threshold).mean() for flows in data.values()]
    _line("Benign rows alone: share flagged", flagged)


def _with_baseline(based):
    tables = [_table(cases, WITH_BASELINE.threshold) for cases in based]
    _line("Baseline: ROC-AUC", [_auc(cases) for cases in based])
    _line("Baseline: MCC", [table.mcc for table in tables])
    _line("Baseline: false alarms", [table.false_alarm_rate for table in tables])


def _in_arrival_order():
    data = [sets.labelled_set(name, order="file") for name in sets.FILES]
    _line("Arrival order, no baseline: ROC-AUC", [_auc([_terms(flows)]) for flows in data])
    thinned = ([_terms(sets.thinned(f, seed)) for seed in range(sets.THINNINGS)] for f in data)
    _line("Arrival order, thinned: ROC-AUC", [_auc(cases) for cases in thinned])
    based = [
        [_terms(rest, Baseline.of(first))] for first, rest in map(sets.baseline_and_rest, data)
    ]
    _line("Arrival order, baseline: ROC-AUC", [_auc(cases) for cases in based])
    _line("Arrival order, baseline: MCC", [_table(c, WITH_BASELINE.threshold).mcc for c in based])


def _leaving_one_out(natural, thinned, based):
    """Choose four weights, and the threshold with a baseline, on five sets. Judge on the sixth."""
    grid = [(1, 1, h, 1, b, r, f) for h, b, r, f in itertools.product(SCALES, repeat=4)]
    few = [cases[: max(1, 50_000 // len(cases[0][1]))] for cases in thinned]
    fit = [[_auc(a, w) + _auc(b, w) for a, b in zip(natural, few, strict=True)] for w in grid]
    chosen = [grid[at] for at in _best_elsewhere(fit)]
    _line("One set left out, no baseline: ROC-AUC", list(map(_auc, natural, chosen)))
    _line("One set left out, thinned: ROC-AUC", list(map(_auc, thinned, chosen)))
    grid = [(cut, scales) for scales in grid if scales[-1] == 1 for cut in THRESHOLDS]
    fit = [[_table(cases, *choice).mcc for cases in based] for choice in grid]
    pairs = list(zip(based, [grid[at] for at in _best_elsewhere(fit)], strict=True))
    _line("One set left out, baseline: ROC-AUC", [_auc(cases, c[1]) for cases, c in pairs])
    _line("One set left out, baseline: MCC", [_table(cases, *c).mcc for cases, c in pairs])


def _best_elsewhere(fit):
    return (np.sum(fit, axis=1, keepdims=True) - fit).argmax(axis=0)


def _peers(data, splits):
    warnings.simplefilter("ignore")
    for (name, make), logs in itertools.product(sets.peers().items(), (False, True)):
        name += ", logs" * logs
        _line(
            f"{name}, no baseline: ROC-AUC", [_peer(make, f, None, logs)[0] for f in data.values()]
        )
        thinned = [
            np.mean([_peer(make, sets.thinned(f, s), None, logs)[0] for s in range(PEER_THINNINGS)])
            for f in data.values()
        ]
        _line(f"{name}, thinned: ROC-AUC", thinned)
        aucs, mccs = zip(*[_peer(make, rest, first, logs) for first, rest in splits], strict=True)
        _line(f"{name}, baseline: ROC-AUC", aucs)
        _line(f"{name}, baseline: MCC", mccs)


def _peer(make, flows, baseline, logs):
    """ROC-AUC, and MCC with the threshold that flags 5% of the rows that it was fitted on."""
    rows = np.sort(np.random.default_rng(0).permutation(len(flows))[:PEER_ROWS])
    flows = flows.select(rows, "sampled")
    x, known = sets.matrix(flows, logs=logs), sets.matrix(baseline or flows, logs=logs)
    scaler = StandardScaler().fit(known)
    model = make().fit(scaler.transform(known))
    scores = model.decision_function(scaler.transform(x)) if baseline else model.decision_scores_
    flagged, actual = scores > np.quantile(model.decision_scores_, 0.95), flows.labels() > 0
    return roc_area(actual, scores), Confusion.of(actual, flagged).mcc


def _top_incidents(data):
    ordinary = {
        "Zeek JSON": hettui.load(SHARED / "data/flows/zeek_conn.json.log"),
        "Suricata": hettui.load(SHARED / "data/flows/suricata_eve.json"),
        "Wikipedia": hettui.load(SHARED / "data/pcap/zeek_wikipedia.pcap"),
        "IoT-23 benign": sets.benign(data["IoT-23"]),
        "UNSW normal": sets.benign(data["UNSW"]),
    }
    print(f"\n| Rank of the attack | alone | {' | '.join(ordinary)} |")
    print("|---" * (len(ordinary) + 2) + "|")
    for file, who in sets.ATTACKS.items():
        attack = hettui.load(SHARED / file)
        cases = [attack, *(sets.mixed(attack, flows) for flows in ordinary.values())]
        print(f"| {file.rpartition('/')[2]} | {' | '.join(_rank(flows, who) for flows in cases)} |")


def _other_sets():
    kdd = hettui.load(SHARED / real_data.KDD)
    others = {
        "The rest of KDD": kdd.select(np.arange(150_000, len(kdd)), "the rest"),
        "NSL train": hettui.load(SHARED / real_data.NSL_TRAIN),
        "UNSW partition": hettui.load(SHARED / real_data.UNSW_PARTITION, exclude=sets.TTL),
        "NF-BoT-IoT": hettui.load(SHARED / "data/flows/nf-bot-iot-v2_shuffled_head5000.csv"),
    }
    print("\n| Other sets | Share of attacks | ROC-AUC | Benign flagged |\n|---|---|---|---|")
    for name, flows in others.items():
        flagged = (scores_of(sets.benign(flows)) > ALONE.threshold).mean()
        share = (flows.labels() > 0).mean()
        print(f"| {name} | {share:.3f} | {_auc([_terms(flows)]):.3f} | {flagged:.3f} |")


def _rank(flows, who):
    found = [(one.source, one.destination, one.service) for one in hettui.detect(flows).shown]
    return str(found.index(who) + 1) if who in found else "none"
