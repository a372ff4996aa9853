"""What the workbench remembers between sessions: recent files, settings and the theme."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from hettui.api.options import LoadOptions
from hettui.api.study.step import Step
from hettui.core.errors import HettuiError, SettingError
from hettui.core.paths import state_dir
from hettui.core.saving import save_text
from hettui.core.settings import Settings
from hettui.readers.io.files import STDIN
from hettui.tui.state.config import Config, config_file
from hettui.tui.state.dataset import DataSource

S = TypeVar("S", bound=Settings)

_VERSION = 1
_MOST_RECENT = 10
_MOST_DATASETS = 100


class Preferences:
    """Remembered state is a convenience: what cannot be read or written is done without."""

    def __init__(self, config: Config, warn: Callable[[str], object]) -> None:
        self.config = config
        self._warn = warn
        self._file = state_dir() / "workbench.json"
        self._state = self._read()
        self._settings: dict[type[Settings], Settings] = {}
        self._dataset: str | None = None
        self._of_study: Mapping[str, Step] | None = None

    def turn_to(self, source: DataSource) -> None:
        """Use the settings last used on this source. An eps that suits one misleads on another."""
        dataset = _key(source.paths)
        if dataset != self._dataset:
            self._dataset = dataset
            self._settings = {}
            self._of_study = None

    def start_from(self, sections: Mapping[str, Step]) -> None:
        """Use a study's settings, over the built-in ones, so that everyone sees the same."""
        self._settings = {}
        self._of_study = sections

    def in_force(self) -> dict[str, Step]:
        """By section, the settings that were used on the open dataset, as a study keeps them."""
        used = {k.SECTION: Step.of_words(["", *s.arguments()]) for k, s in self._settings.items()}
        return {**(self._of_study or {}), **used}

    def defaults(self, kind: type[S]) -> S:
        """The built-in settings, with the config's in their place."""
        try:
            return _changed(kind(), self.config.defaults.get(kind.SECTION, {}))
        except SettingError as error:
            self._warn(f"{config_file().name}: [defaults.{kind.SECTION}] is ignored. {error}")
            return kind()

    def settings(self, kind: type[S]) -> S:
        """The settings last used on the open dataset, over `defaults`."""
        if kind not in self._settings and self._of_study is not None:
            self._settings[kind] = kind()
            try:
                if step := self._of_study.get(kind.SECTION):
                    self._settings[kind] = step.settings(kind)
            except SettingError as error:
                self._warn(f"The study's settings of {kind.SECTION} are ignored. {error}")
        if kind not in self._settings:
            self._settings[kind] = self.defaults(kind)
            with suppress(SettingError, AttributeError, LookupError, TypeError):
                remembered = self._state["datasets"][self._dataset][kind.SECTION]
                self._settings[kind] = _changed(self._settings[kind], remembered)
        return cast(S, self._settings[kind])

    def change(self, settings: Settings) -> None:
        """Use these settings, and remember how they differ from `defaults`."""
        kind = type(settings)
        self._settings[kind] = settings
        if self._dataset is None:
            return
        datasets = _table(self._read().get("datasets") or self._state.get("datasets"))
        own = _table(datasets.pop(self._dataset, None))
        own[kind.SECTION] = _differences(settings, self.defaults(kind))
        latest = [*datasets.items(), (self._dataset, own)][-_MOST_DATASETS:]
        self._remember("datasets", dict(latest))

    def completed(self, source: DataSource) -> DataSource:
        """`source`, with the config's loading options wherever it gives none."""
        given = _differences(source.options, LoadOptions())
        return DataSource(source.paths, _changed(self.defaults(LoadOptions), given))

    def recent(self) -> list[DataSource]:
        """The sources last opened, newest first."""
        sources = []
        with suppress(SettingError, TypeError, KeyError, AttributeError):
            for entry in self._state.get("recent", []):
                options = _changed(LoadOptions(), entry["options"])
                sources.append(DataSource(tuple(map(Path, entry["paths"])), options))
        return [source for source in sources if source.paths]

    def add_recent(self, source: DataSource) -> None:
        """Put a source at the head of `recent`."""
        newest = replace(source, paths=tuple(path.absolute() for path in source.paths))
        sources = [newest, *(one for one in self.recent() if one.paths != newest.paths)]
        entries = [
            {"paths": one.paths, "options": _differences(one.options, LoadOptions())}
            for one in sources[:_MOST_RECENT]
        ]
        self._remember("recent", entries)

    @property
    def theme(self) -> str | None:
        """The theme last chosen, unless the config has named another since."""
        match self._state.get("theme"):
            case {"chosen": str(chosen), "over": over} if over == self.config.theme:
                return chosen
        return self.config.theme

    def choose_theme(self, name: str) -> None:
        """Remember a theme."""
        self._remember("theme", {"chosen": name, "over": self.config.theme})

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            state = json.loads(self._file.read_text("utf-8"))
            if isinstance(state, dict) and state.get("version") == _VERSION:
                return _by_dataset(state)
        return {"version": _VERSION}

    def _remember(self, name: str, value: object) -> None:
        self._state[name] = value
        # Read afresh, to keep what another open workbench has remembered.
        text = json.dumps(self._read() | {name: value}, indent=1, default=str)
        with suppress(OSError, HettuiError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            save_text(self._file, text)


def _key(paths: Sequence[Path]) -> str | None:
    """What a dataset's settings are remembered under. Standard input has nothing to know it by."""
    if STDIN in paths:
        return None
    return "\n".join(str(path.absolute()) for path in paths)


def _by_dataset(state: dict[str, Any]) -> dict[str, Any]:
    """Settings that were remembered for every dataset become those of the one last opened."""
    shared = [name for name in state if name.startswith("settings.")]
    sections = {name.removeprefix("settings."): state.pop(name) for name in shared}
    with suppress(LookupError, TypeError):
        if sections:
            state["datasets"] = {_key(list(map(Path, state["recent"][0]["paths"]))): sections}
    return state


def _table(entry: object) -> dict[str, Any]:
    return entry if isinstance(entry, dict) else {}


def _changed(settings: S, values: dict[str, Any]) -> S:
    values = {name.replace("-", "_"): value for name, value in values.items()}
    known = [spec.name for spec in settings.specs()]
    if unknown := values.keys() - known:
        raise SettingError(f"There is no {min(unknown)!r}. The settings are {', '.join(known)}.")
    return replace(settings, **values)


def _differences(settings: Settings, base: Settings) -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if value != getattr(base, name)}
