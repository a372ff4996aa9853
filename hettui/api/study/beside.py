"""The folder beside a study, for what would otherwise stay on one machine or in one session."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from hettui.api.study.file import Study
from hettui.core.errors import InputError
from hettui.core.saving import naming_write_errors, saving
from hettui.engine.detect.lists.safelist import read_safelist
from hettui.engine.detect.triage.verdicts import verdict_file
from hettui.readers.io.files import naming_os_errors


def files_folder(study: Study) -> Path:
    """Where a study's models, baselines and verdicts are saved."""
    return study.folder / f"{study.path.stem}-files"


def beside(study: Study, name: str) -> Path:
    """A free path in the study's folder of files, which is made if need be."""
    folder = files_folder(study)
    if folder.is_symlink():
        raise InputError("is a link, which could lead anywhere", "Remove it", str(folder))
    with naming_write_errors(folder):
        folder.mkdir(exist_ok=True)
        (folder / name).unlink(missing_ok=True)  # a link in its place would be written through
    return folder / name


def copied_verdicts(study: Study, data: Sequence[str | Path]) -> Path | None:
    """A copy, to go with the study, of any verdicts on this data in the user's state folder.

    It is named for what was copied, so a copy that has since gained verdicts is never replaced.
    """
    local = verdict_file(None, data)
    return _copied(study, local, "verdicts", ".json") if local and local.is_file() else None


def copied_safelist(study: Study, safelist: Path) -> Path:
    """A copy for a step to keep, since a key may yet add to the safelist itself.

    One that names lists stays where it is, because they are found from its folder.
    """
    if read_safelist(safelist).list_files:
        return safelist
    return _copied(study, safelist.expanduser(), "safelist", ".txt")


def _copied(study: Study, original: Path, kind: str, ending: str) -> Path:
    with naming_os_errors():
        content = original.read_bytes()
    copy = files_folder(study) / f"{kind}-{hashlib.sha256(content).hexdigest()[:8]}{ending}"
    if not copy.is_file():
        with saving(beside(study, copy.name)) as file:
            file.write(content)
    return copy
