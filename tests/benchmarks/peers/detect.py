"""Incidents without labels: the conversations' behaviours, and outliers among the other flows."""

import pandas as pd

from tests.benchmarks.peers import behaviours
from tests.benchmarks.peers.intervals import judge_scores
from tests.benchmarks.peers.rarity import histograms, rarity
from tests.benchmarks.peers.tables import NOT_BEHAVIOUR, numbers

THRESHOLD, BEHAVIOUR_SCORE = 2.75, 20
CHUNK_ROWS = 50_000


def detect(data, judge=False):
    """The command and the report judge the scores by the labels. A call or a key press does not."""
    scores, _ = scores_and_incidents(data.frame)
    if judge:
        judge_scores(data.frame.label != "normal", scores)
        (scores > THRESHOLD).groupby(data.frame.label).mean()


def watch(data):
    """Learn the histograms from the log's first chunk, and then test each chunk as it is read.

    It keeps no conversation from one chunk to the next, so it does less than hettui.
    """
    model, texts = None, {}
    for chunk in pd.read_csv(data.path, chunksize=CHUNK_ROWS, parse_dates=["time"]):
        x = chunk.drop(columns=["label", *NOT_BEHAVIOUR])
        texts = texts or {n: pd.Index(x[n].unique()) for n in x.select_dtypes(exclude="number")}
        x = x.assign(**{n: known.get_indexer(x[n]) for n, known in texts.items()})
        model = model or histograms(x)
        _, found = _with_behaviours(chunk, rarity(x, model))
        found.reset_index().to_json(orient="records", lines=True)


def scores_and_incidents(frame):
    x = numbers(frame, NOT_BEHAVIOUR)
    rare = rarity(x, histograms(x))
    return _with_behaviours(frame, rare) if "time" in frame else (rare, None)


def _with_behaviours(frame, rare):
    talk, found = behaviours.findings(frame)
    z = pd.Series((rare - rare.mean()) / rare.std(), frame.index)
    kind, source = (z.groupby(frame[key]).transform("mean") for key in ("service", "src_ip"))
    scores = (z + kind) / 2 + source
    named = talk.isin(found.index)
    outliers = frame.loc[(scores > THRESHOLD) & ~named, ["src_ip"]]
    found = pd.concat([found, outliers.assign(behaviour="outlier", flows=1)])
    return scores + BEHAVIOUR_SCORE * named, behaviours.incidents(found)
