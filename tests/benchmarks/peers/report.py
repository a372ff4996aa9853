"""The audit, the mapping, the replay, incidents and a checksum, as one page."""

from tests.benchmarks.peers.audit import info
from tests.benchmarks.peers.detect import detect
from tests.benchmarks.peers.figures import bars, diagram
from tests.benchmarks.peers.mapping import mapping_of
from tests.benchmarks.peers.replay import replay
from tests.benchmarks.peers.tables import checksum


def report(data):
    info(data)
    detect(data, judge=True)
    attacks = mapping_of(data.frame)
    with data.path.with_suffix(".peer.html").open("w") as page:
        page.write(checksum(data.path) + attacks.to_html())
        for chart in (bars, diagram):
            chart(attacks).savefig(page, format="svg")
    return replay(data)
