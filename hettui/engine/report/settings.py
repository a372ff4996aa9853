"""The settings of each analysis in a report, as one set of options."""

from dataclasses import dataclass
from pathlib import PurePath

from hettui.core.errors import SettingError
from hettui.core.settings import setting
from hettui.engine.audit.settings import AuditSettings
from hettui.engine.detect.settings import DetectSettings
from hettui.engine.mapping.settings import MapSettings
from hettui.engine.replay.settings import ReplaySettings

_FORMAT_OF = {".html": "html", ".htm": "html", ".md": "markdown", ".json": "json"}


@dataclass(frozen=True)
class ReportSettings(DetectSettings, ReplaySettings, MapSettings, AuditSettings):
    seed: int = setting(0, "The seed for --sample and for the permutation rule.", least=0)


def report_format(file: PurePath | None, format: str | None = None) -> str:
    """The format that was asked for, or else the file's ending; with neither, Markdown."""
    format = format or (_FORMAT_OF.get(file.suffix.lower()) if file else "markdown")
    if format is None or format not in _FORMAT_OF.values():
        raise SettingError(
            "A report is html, markdown or json: end its name in .html, .md or .json."
        )
    return format
