"""Incidents without labels: each flow's rarity, each talk's rate, and alerts merged."""

import numpy as np
import pandas as pd

from tests.benchmarks.peers.rarity import histograms, rarity
from tests.benchmarks.peers.tables import NOT_BEHAVIOUR, numbers

TALK, GAP = ["src_ip", "dst_ip", "dst_port"], pd.Timedelta(seconds=600)
CHUNK_ROWS = 50_000


def detect(data):
    x = numbers(data.frame, NOT_BEHAVIOUR)
    scores = rarity(x, histograms(x))
    if "time" in data.frame:
        incidents(data.frame, scores).nlargest(20, "score")


def watch(data):
    """Learn from the log's first chunk, and then score each chunk as it is read."""
    model, texts = None, {}
    for chunk in pd.read_csv(data.path, chunksize=CHUNK_ROWS, parse_dates=["time"]):
        x = chunk.drop(columns=["label", *NOT_BEHAVIOUR])
        texts = texts or {n: pd.Index(x[n].unique()) for n in x.select_dtypes(exclude="number")}
        x = x.assign(**{n: known.get_indexer(x[n]) for n, known in texts.items()})
        model = model or histograms(x)
        found = incidents(chunk, rarity(x, model))
        found.reset_index().to_json(orient="records", lines=True, date_format="iso")


def incidents(frame, rare):
    talk = frame.groupby(TALK, sort=False).ngroup()
    rate = talk.groupby([talk, frame.time.dt.floor("min")], sort=False).transform("size")
    score = (rare - rare.mean()) / rare.std() + np.log2(rate / 10).clip(lower=0)
    alerts = pd.DataFrame({"talk": talk, "time": frame.time, "score": score})[score > 2.4]
    number = (alerts.groupby("talk").time.diff() > GAP).groupby(alerts.talk).cumsum()
    return alerts.groupby(["talk", number.rename("number")]).agg(
        start=("time", "min"), end=("time", "max"), flows=("score", "size"), score=("score", "max")
    )
