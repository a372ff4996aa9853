"""Verdicts and notes: their file, and the incidents that they belong to as a log grows."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path

import numpy as np

from hettui.core.errors import InputError, SettingError
from hettui.core.paths import state_dir
from hettui.core.saving import naming_write_errors, protect, rewrite
from hettui.engine.detect.incidents.incident import SEVERAL, Incident
from hettui.engine.detect.incidents.table import SEVERITIES, IncidentTable

TRUE = "true"
HARMLESS = "harmless"
TO_CHECK = "to check"
VERDICTS = (TRUE, HARMLESS, TO_CHECK)
NONE = "none"
KIND = "hettui verdicts"
VERSION = 1


@dataclass(frozen=True)
class Verdict:
    """What was decided of an incident, and what the incident was at the time."""

    id: int
    verdict: str
    note: str = ""
    decided: str = ""
    """When, in ISO 8601."""
    incident: str = ""
    behaviour: str = ""
    severity: str = SEVERITIES[-1]
    flows: int = 0
    conversation: str = ""
    """The key of its first, in hexadecimal, by which it is followed if its behaviour changes."""

    @property
    def key(self) -> int:
        """`conversation` as a hash, or 0."""
        return int.from_bytes(bytes.fromhex(self.conversation)[:8], signed=True)


Verdicts = Mapping[int, Verdict]


def verdict_file(named: Path | None, logs: Sequence[str | Path]) -> Path | None:
    """The file that the user named, or else the logs' own. Data that has no path has none."""
    if named or not logs:
        return named and named.expanduser()
    paths = sorted({Path(log).resolve() for log in logs})
    digest = hashlib.sha256(json.dumps(list(map(str, paths))).encode()).hexdigest()
    return state_dir() / "verdicts" / f"{digest[:24]}.json"


def read_verdicts(path: Path | None) -> Verdicts:
    """Those in a file, which no output may replace from now on. It need not exist yet."""
    if path is None:
        return {}
    protect(path)
    try:
        return _parsed(path, path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
        raise InputError(cause, "Name a file for the verdicts", str(path)) from error


def record(
    path: Path | None, table: IncidentTable, incident: Incident, verdict: str, note: str | None
) -> Verdicts:
    """Save a verdict, or with `none` remove it, and give all that the file now holds.

    The file is read again under a lock, so other sessions' verdicts stay. No `note` keeps the old.
    """
    word = " ".join(verdict.casefold().replace("-", " ").replace("_", " ").split())
    if word not in (*VERDICTS, NONE):
        raise SettingError(f"A verdict is {', '.join(VERDICTS)} or {NONE}, not {verdict!r}.")
    if path is None:
        raise SettingError("These flows come from no file. Name one for them with --verdicts.")
    verdicts: dict[int, Verdict] = {}

    def changed(content: bytes) -> bytes:
        verdicts.update(_parsed(path, content))
        old = in_force(table, verdicts).get(incident.id)
        kept_note = verdicts.pop(old.id).note if old else ""
        if word != NONE:
            text = kept_note if note is None else note.strip()
            verdicts[incident.id] = _verdict(table, incident, word, text)
        entries = [asdict(verdicts[at]) for at in sorted(verdicts)]
        document = {"format": KIND, "version": VERSION, "verdicts": entries}
        written = json.dumps(document, indent=1, ensure_ascii=False)
        return f"{written}\n".encode(errors="backslashreplace")

    if path.is_relative_to(state_dir()):
        with naming_write_errors(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    rewrite(path, changed)
    return verdicts


def anchors(verdicts: Verdicts) -> dict[int, int]:
    """By id, a conversation of each incident that must not be folded into the background."""
    return {at: verdict.key for at, verdict in verdicts.items()}


def in_force(table: IncidentTable, verdicts: Verdicts) -> dict[int, Verdict]:
    """By the id that its incident has now, each verdict as it stands.

    An incident that has taken another behaviour, or was harmless and is now more severe, is to be
    checked again. A true one stays true.
    """
    lines = table.lines
    found = {}
    for at, verdict in verdicts.items():
        if at in lines.index:
            has_risen = lines["severity"][at] > SEVERITIES.index(verdict.severity)
            is_stale = has_risen and verdict.verdict == HARMLESS
            found[at] = _reopened(verdict, TO_CHECK) if is_stale else verdict
    is_gone = ~np.isin(list(verdicts), table.story_ids)
    gone = [one for one in compress(verdicts.values(), is_gone) if one.id not in found]
    places = table.detector.conversations.places(np.array([one.key for one in gone], np.int64))
    heirs = np.append(table.of_conversations, 0)[places].tolist() if gone else []
    for verdict, heir in zip(gone, heirs, strict=True):
        if heir and heir not in found:
            sources = table.explanation.network["source"][table.places[table.members(heir)]]
            stays_true = verdict.verdict == TRUE and (sources == sources[0]).all()
            found[heir] = _reopened(verdict, TRUE if stays_true else TO_CHECK)
    return found


def judged(incidents: Sequence[Incident], standing: Verdicts) -> list[Incident]:
    """The incidents with their verdicts and notes. `standing` is what `in_force` gives."""
    return [
        replace(one, verdict=own.verdict, note=own.note) if (own := standing.get(one.id)) else one
        for one in incidents
    ]


def _reopened(verdict: Verdict, word: str) -> Verdict:
    was = f"(judged {verdict.verdict} as {verdict.behaviour} of {verdict.severity} severity)"
    return replace(verdict, verdict=word, note=f"{verdict.note} {was}".strip())


def _verdict(table: IncidentTable, incident: Incident, word: str, note: str) -> Verdict:
    places = table.places[table.members(incident.id)]
    key = int(table.explanation.network["key"][places.min()])
    # One conversation of a crowd says nothing of what became of the crowd.
    is_followed = incident.source != SEVERAL and not incident.indicator
    return Verdict(
        id=incident.id,
        verdict=word,
        note=note,
        decided=datetime.now(UTC).isoformat(timespec="seconds"),
        incident=incident.name,
        behaviour=incident.behaviour,
        severity=incident.severity,
        flows=incident.flows,
        conversation=key.to_bytes(8, signed=True).hex() if is_followed else "",
    )


def _parsed(path: Path, content: bytes) -> dict[int, Verdict]:
    if not content.strip():
        return {}
    fix = "Correct it, or name another file with --verdicts"
    try:
        document = json.loads(content)
        if document["format"] != KIND:
            raise KeyError(KIND)
        if document["version"] > VERSION:
            raise InputError("was saved by a later release", "Upgrade hettui", str(path))
        return {one.id: one for one in map(_checked, document["verdicts"])}
    except json.JSONDecodeError as error:
        cause = f"is no file of verdicts ({error.msg.lower()})"
        raise InputError(cause, fix, str(path), error.lineno) from None
    except ValueError as error:
        raise InputError(f"is no file of verdicts ({error})", fix, str(path)) from None
    except (LookupError, TypeError, RecursionError):
        raise InputError("is no file of verdicts", fix, str(path)) from None


def _checked(entry: dict[str, object]) -> Verdict:
    verdict = Verdict(**entry)  # type: ignore[arg-type]
    for field in fields(Verdict):
        if type(getattr(verdict, field.name)) is not field.type:
            raise ValueError(f"incident {verdict.id} has a bad {field.name}")
    if verdict.verdict not in VERDICTS or verdict.severity not in SEVERITIES:
        raise ValueError(f"incident {verdict.id} has an unknown verdict or severity")
    if not 0 < verdict.id < 1 << 63:
        raise ValueError(f"{verdict.id} is no incident's id")
    bytes.fromhex(verdict.conversation)
    return verdict
