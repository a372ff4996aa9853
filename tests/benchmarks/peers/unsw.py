"""`hettui map` on a raw UNSW-NB15 file, as a script that prints each attack's scores as JSON."""

import json
import sys

import numpy as np
import pandas as pd

from tests.benchmarks.peers.mapping import scores

TEXT, PORTS, CLASS = [0, 2, 4, 5, 13], [1, 3], 47


def read(path):
    frame = pd.read_csv(path, header=None, dtype=dict.fromkeys([*TEXT, *PORTS, CLASS], str))
    labels = frame[CLASS].fillna("normal").str.strip()
    for column in TEXT:
        frame[column] = pd.factorize(frame[column])[0]
    for column in PORTS:
        codes, ports = pd.factorize(frame[column])
        frame[column] = np.array([0 if port == "-" else int(port, 0) for port in ports])[codes]
    return frame.iloc[:, :CLASS].apply(pd.to_numeric, errors="coerce").fillna(0), labels


if __name__ == "__main__":
    print(json.dumps(dict(scores(*read(sys.argv[1])))))
