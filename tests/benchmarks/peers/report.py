"""The audit, the mapping, the replay, incidents and a checksum, as one page."""

import hashlib

import pandas as pd

from tests.benchmarks.peers.detect import detect
from tests.benchmarks.peers.mapping import scores
from tests.benchmarks.peers.replay import replay
from tests.benchmarks.peers.rows import info
from tests.benchmarks.peers.tables import numbers


def report(data):
    with data.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    info(data)
    detect(data)
    attacks = pd.DataFrame(dict(scores(numbers(data.frame), data.frame.label)))
    data.path.with_suffix(".peer.html").write_text(digest + attacks.to_html())
    return replay(data)
