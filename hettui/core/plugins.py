"""Other people's code, named in text: `module:Class(option=value)`, or an entry point."""

import ast
import functools
import importlib
import re
import runpy
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from hettui.core.errors import SettingError

_CALL = re.compile(r"([^(]*)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Plugin:
    """A name, and the keyword parameters that follow it in brackets."""

    name: str
    parameters: dict[str, Any]

    @classmethod
    def parse(cls, text: str) -> "Plugin":
        """The parameters are plain values. They are parsed, and never run as code."""
        name, arguments = _CALL.findall(text.strip())[0]
        return cls(name.strip(), _parameters(arguments or "()"))

    def load(self, group: str, otherwise: Callable[[str], Any] = lambda name: None) -> Any:
        """What the name stands for: an entry point of `group`, `module:Name` or `file.py:Name`.

        Any other name is left to `otherwise`.
        """
        module, colon, attribute = self.name.rpartition(":")
        try:
            if installed := entry_points(group=group, name=self.name):
                return installed[self.name].load()
            return _imported(module, attribute) if colon else otherwise(self.name)
        except (Exception, SystemExit) as error:  # importing runs someone else's code
            cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
            raise SettingError(f"{self.name} cannot be imported ({cause}).") from error


def code_files(names: Iterable[str]) -> list[Path]:
    """The files that these names may be loaded from, which no output may replace."""
    modules = [one.partition("(")[0].strip().rpartition(":")[0] for one in names]
    return [Path(m if m.endswith(".py") else m.replace(".", "/") + ".py") for m in modules if m]


def installed_names(group: str) -> list[str]:
    """The entry points that other packages offer in this group."""
    return sorted(entry_points(group=group).names)


def _imported(module: str, attribute: str) -> Any:
    is_file = module.endswith(".py")
    folder = str(Path(module).absolute().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that the user's files hide no installed package
    if not is_file:
        return functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
    names = runpy.run_path(module)
    if attribute not in names:
        raise AttributeError(f"{module} defines no {attribute}")
    return names[attribute]


def _parameters(arguments: str) -> dict[str, Any]:
    try:
        call = ast.parse(f"_{arguments}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {one.arg or "": ast.literal_eval(one.value) for one in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        pass
    example = "(nu=0.1, kernel='rbf')"
    raise SettingError(f"Write parameters as names and plain values, {example}, not {arguments}.")
