"""A peer as a whole command: `python -m tests.benchmarks.peers AREA:NAME READER OPTIONS FILE...`.

It prints the seconds of its work after reading, and the seconds that it saved by sampling.
"""

import json
import sys
from pathlib import Path

from tests.benchmarks.peers import tables

name, reader, options, *paths = sys.argv[1:]
data = tables.Data.read(reader, *map(Path, paths))
print(json.dumps(tables.timed(name, data, json.loads(options))))
