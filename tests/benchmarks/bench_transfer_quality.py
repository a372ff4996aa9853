"""How detectors fare on other networks and other attacks, as means over three seeds."""

import hettui
from hettui.views.results.intervals import with_intervals
from tests.real_data import ARGUS, CIC_WEB, IOT23, KDD, NSL_TEST, NSL_TRAIN, SHARED, UNSW

REPEATS = 3
MOVES = {
    "NSL-KDD train → test": ([NSL_TRAIN, NSL_TEST], {}),
    "UNSW → IoT-23": ([UNSW, IOT23], {}),
    "UNSW → IoT-23, lm-network": ([UNSW, IOT23], {"model": "lm-network"}),
    "NSL-KDD, lm-network": ([NSL_TRAIN, NSL_TEST], {"model": "lm-network"}),
    "NSL-KDD, lm-network by PCA": ([NSL_TRAIN, NSL_TEST], {"model": "lm-network", "select": "pca"}),
    "NSL-KDD per class": ([NSL_TRAIN, NSL_TEST], {"detectors": "per-class", "local": 1000}),
    "IoT-23 → UNSW": ([IOT23, UNSW], {"local": 1000}),
    "CIC web attacks → IoT-23": ([CIC_WEB, IOT23], {"local": 1000}),
    "Argus → UNSW": ([ARGUS, UNSW], {"local": 1000}),
}
ATTACKS = {
    "UNSW": (UNSW, {}),
    "UNSW without TTL columns": (UNSW, {"exclude": ["sttl", "dttl", "ct_state_ttl"]}),
    "KDD 10%": (KDD, {}),
}


def run():
    for name, (files, options) in MOVES.items():
        across_networks(name, [SHARED / file for file in files], options)
    for name, (file, options) in ATTACKS.items():
        across_attacks(name, hettui.load(SHARED / file, **options))


def across_networks(name, paths, options):
    result = hettui.transfer(paths, repeats=REPEATS, **options)
    print(f"\n{name}\n{with_intervals(result.cells).iloc[[1, 3], 2:].to_string()}")
    print(with_intervals(result.networks).iloc[1:, 1:].to_string())
    print(with_intervals(result.remedies).iloc[:, 2:7].round(2).to_string(), flush=True)


def across_attacks(name, flows):
    result = hettui.transfer(flows, across="attacks", repeats=REPEATS)
    print(f"\n{name}: types {result.attacks['type'].value_counts().to_dict()}")
    print(result.test or "Cannot be tested.", flush=True)
