"""Small synthetic tables whose right answers are known."""

import numpy as np
import pandas as pd

QUICK = {"rounds": 20, "trees": 10, "stages": 5, "base_trees": 5, "epochs": 1, "gan_steps": 10}


def table(rows=400, seed=0):
    """`flood` has a high count, `scan` uses icmp, and the rest is normal."""
    random = np.random.default_rng(seed)
    label = random.choice(["normal", "flood", "scan"], rows, p=[0.5, 0.3, 0.2])
    return pd.DataFrame(
        {
            "kind": np.where(label == "scan", "icmp", random.choice(["tcp", "udp"], rows)),
            "count": np.where(label == "flood", 400, 0) + random.integers(0, 50, rows),
            "src_bytes": np.where(label == "scan", 8, 2000) + random.integers(0, 99, rows),
            "noise": random.normal(size=rows).round(6),
            "label": label,
        }
    )


def overlapping(rows=400, seed=0):
    """Every flood row also appears once as `fuzz`, and twice as itself."""
    frame = table(rows, seed)
    floods = frame[frame["label"] == "flood"]
    return pd.concat([frame, floods, floods.assign(label="fuzz")], ignore_index=True)


def probabilities(trained, flows):
    """Rows by the model's classes."""
    blocks = trained.predictions(flows)
    return np.concatenate([prediction.probabilities for _, prediction in blocks])
