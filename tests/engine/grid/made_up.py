"""A small synthetic log, and detectors that misbehave."""

import sys
import time

import numpy as np
import pandas as pd


def traffic(rows=600, seed=0):
    """Normal rows, a flood in one conversation, and scattered large uploads."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "src_ip": [f"10.0.0.{host}" for host in random.integers(1, 60, rows)],
            "dst_ip": [f"10.0.1.{host}" for host in random.integers(1, 9, rows)],
            "proto": random.choice(["tcp", "udp"], rows),
            "size": random.lognormal(6, 0.5, rows),
            "delay": random.normal(0, 2, rows),
            "label": "normal",
        }
    )
    frame.loc[rows // 2 : rows // 2 + 59, ["src_ip", "dst_ip", "proto", "label"]] = [
        "10.9.9.9",
        "10.0.1.1",
        "udp",
        "flood",
    ]
    uploads = np.arange(7, rows // 2, rows // 30)
    frame.loc[uploads, "label"] = "upload"
    frame.loc[uploads, "size"] = random.lognormal(13, 2, len(uploads))
    return frame


class Largest:
    """PyOD's direction: high for anomalies."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, x):
        print("fitting")

    def decision_function(self, x):
        return x[:, self.column]


def spin(x):
    while True:
        pass


def sleep(x):
    time.sleep(30)


def leave(x):
    sys.exit(3)
