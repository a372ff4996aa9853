"""What partitions are called. Each name holds their count, so that a lost one is noticed."""

import re
from collections.abc import Sequence

from hettui.core.errors import InputError
from hettui.readers.io.files import File

MOST_FILES = 99_999
_NAME = re.compile(r"part-[0-9]{5}-of-([0-9]{5})\.parquet")


def partition_names(count: int) -> list[str]:
    """The names of `count` partitions, in order."""
    return [f"part-{number:05}-of-{count:05}.parquet" for number in range(count)]


def check_complete(files: Sequence[File]) -> None:
    """A folder must hold all its partitions. Files that the user names may be any of them."""
    named = [(file.path.parent, _NAME.fullmatch(file.path.name)) for file in files if file.depth]
    for folder, count in {(folder, int(match[1])) for folder, match in named if match}:
        for path in (folder / name for name in partition_names(count)):
            if not path.exists():
                fix = "Convert the data again, or name the other files to read only them"
                raise InputError("is missing", fix, str(path))
