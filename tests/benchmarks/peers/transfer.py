"""A detector for each attack, trained on each of two networks and tested on both, with remedies."""

import numpy as np
from scipy.stats import ks_2samp

from tests.benchmarks.peers.intervals import judge_scores
from tests.benchmarks.peers.models import boosting, coded, split, texts_of
from tests.benchmarks.peers.rarity import histograms, rarity

LOCAL_FLOWS = (100, 1000, 10_000)


def transfer(data, max_rows):
    texts = texts_of(data.frame)
    normal = texts["label"].get_loc("normal")
    tables = [coded(frame, texts) for frame in (data.frame, data.other)]
    home, away = (
        list(split(table.sample(min(max_rows, len(table)), random_state=0), 0.25, max_rows))
        for table in tables
    )
    for name, cells in home[0][0].items():
        ks_2samp(cells, away[0][0][name], method="asymp")
    rare = rarity(tables[1], histograms(tables[1].drop(columns="label")))
    for attack in set(home[0][1]) - {normal}:
        old, old_test, new, new_test = (_only(part, normal, attack) for part in (*home, *away))
        detector, own = boosting().fit(*old), boosting().fit(*new)
        for model in (detector, own):
            _score(model, *old_test), _score(model, *new_test)
        for count in {min(count, len(away[0][1])) for count in LOCAL_FLOWS}:
            local = _only([cells[:count] for cells in away[0]], normal, attack)
            both = (np.concatenate([a, b[:count]]) for a, b in zip(local, old, strict=True))
            _score(boosting().fit(*both), new_test[0].to_numpy(), new_test[1])
        ranked = boosting().fit(old[0].rank(pct=True), old[1])
        _score(ranked, new_test[0].rank(pct=True), new_test[1])
        _score(_self_trained(detector, away[0][0], rare), *new_test)
        judge_scores(new_test[1], rare[new_test[0].index])


def _only(part, normal, attack):
    x, labels = part
    kept = labels.isin([normal, attack])
    return x[kept], labels[kept] == attack


def _self_trained(detector, x, rare):
    chances, rare = detector.predict_proba(x)[:, 1], rare[x.index]
    flagged = (chances > 0.5) | (rare > np.quantile(rare, 0.95))
    kept = flagged | (rare <= np.median(rare))
    return boosting().fit(x[kept], flagged[kept])


def _score(model, x, is_attack):
    chances = model.predict_proba(x)[:, 1]
    return np.square(chances - is_attack).mean(), judge_scores(is_attack, chances)
