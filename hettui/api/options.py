"""The options that every analysis takes, to choose its rows and columns."""

import inspect
import ipaddress
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, Spec, setting
from hettui.engine.features.portable.settings import Windows
from hettui.readers.options import ReadOptions

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class LoadOptions(Windows, ReadOptions):
    """How to read a dataset, and which of its rows and columns to analyse."""

    SECTION = "load"

    features: Literal["own", "portable"] = setting(
        "own", "The file's own columns, or portable ones that are the same for any log."
    )
    exclude: tuple[str, ...] = setting((), "Leave a column out of the features.", metavar="COLUMN")
    where: str | None = setting(
        None, "Keep the rows that match, as in 'proto=tcp dport<1024'.", metavar="FILTER"
    )
    local: tuple[str, ...] = setting(
        (), "A network that is inside, besides the private ranges.", metavar="NETWORK"
    )
    scheduler: str | None = setting(
        None, "Run map, replay and sweep on this Dask scheduler, or on `local`.", metavar="ADDRESS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.features == "own" and (given := self.windows.arguments()):
            raise SettingError(f"{given[0]} needs --features portable.")
        for network in self.local:
            try:
                ipaddress.ip_network(network.strip(), strict=False)
            except ValueError:
                fix = "Give one such as 192.0.2.0/24, and repeat the option for more."
                raise SettingError(f"local must be a network, not {network!r}. {fix}") from None

    @property
    def windows(self) -> Windows:
        """The windows over which portable features are counted."""
        return Windows.of(self)


@dataclass(frozen=True)
class ShortcutOptions(Settings):
    """The option of each analysis whose result can lean on a shortcut."""

    without_shortcuts: bool = setting(
        False, "Run again without the columns that give a class away, and show both side by side."
    )


def with_options(*groups: type[Settings]) -> Callable[[F], F]:
    """List a call's keyword options, which are these settings and those of loading, for `help`."""

    def document(call: F) -> F:
        specs = [spec for group in groups for spec in group.specs()]
        specs += LoadOptions.specs()
        named = inspect.signature(call).parameters
        lines = [_described(spec) for spec in specs if spec.name not in named]
        call.__doc__ = "\n".join([inspect.getdoc(call) or "", "", "Options:", "", *lines])
        return call

    return document


def _described(spec: Spec) -> str:
    line = f"{spec.name}={spec.default!r}: {spec.help}"
    if spec.choices and ", ".join(spec.choices) not in spec.help:
        line += f" One of {', '.join(map(repr, spec.choices))}."
    return f"{line} Give one, or a list." if spec.repeated else line
