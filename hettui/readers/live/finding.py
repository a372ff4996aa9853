"""Which file of a folder is the log to follow."""

from contextlib import suppress
from pathlib import Path

from hettui.core.errors import InputError
from hettui.readers.formats.reader import TextReader
from hettui.readers.formats.registry import open_reader
from hettui.readers.io.files import is_hidden
from hettui.readers.io.rotation import earlier_files, is_rotation_of
from hettui.readers.io.sources import Source
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profiles

_USUAL_LOGS = ("conn.log", "current/conn.log", "logs/current/conn.log", "eve.json")


def find_log(folder: Path, options: ReadOptions) -> Path:
    """The connection log in a folder: Zeek's or Suricata's by its name, or else the only one."""
    for name in _USUAL_LOGS:
        if (folder / name).is_file() or earlier_files(folder / name, 0):
            return folder / name
    files = [path for path in folder.iterdir() if path.is_file() and not is_hidden(path.name)]
    rotated = {one for one in files for log in files if is_rotation_of(log, one.name)}
    profiles = Profiles.load(options.profile)
    logs = []
    for path in sorted(set(files) - rotated):
        with suppress(InputError):
            reader = open_reader(Source(str(path), path, path.stat().st_size), profiles)
            is_scores = reader.names[:3] == ["row", "score", "flagged"]
            if isinstance(reader, TextReader) and not is_scores and not reader.is_side_log:
                logs.append((path, reader))
    known = [path for path, reader in logs if reader.profile.name]
    found = known or [path for path, _ in logs]
    if len(found) == 1:
        return found[0]
    names = ", ".join(path.name for path in found[:3])
    cause = f"holds {len(found)} logs of flows, such as {names}" if found else "holds no flow log"
    raise InputError(cause, "Name the file to follow", str(folder))
