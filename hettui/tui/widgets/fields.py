"""One-line inputs, and the fields that edit a setting."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from hettui.core.settings import Settings, Spec
from hettui.views.text import printable

S = TypeVar("S", bound=Settings)

_OFF_WHEN_BLANK = (
    "exclude",
    "where",
    "scheduler",
    "false_alarms",
    "periods",
    "safelist",
    "indicators",
    "find",
)


class LineInput(Input):
    """An `Input` one row high. Its cursor does not blink, so an idle screen sends nothing."""

    BINDINGS = [Binding("enter", "submit", "accept")]  # noqa: RUF012

    def __init__(self, value: str = "", placeholder: str = "", **options: Any) -> None:
        super().__init__(printable(value), placeholder, compact=True, **options)
        self.cursor_blink = False
        self.styles.scrollbar_size_horizontal = 0  # it would cover a long value

    def validate_value(self, value: str) -> str:
        return printable(value)


class TextField(LineInput):
    """A setting that is typed. Several values are separated by commas, and blank is default."""

    def __init__(self, spec: Spec, value: Any) -> None:
        blank = _written(spec.default) or ("none" if spec.name in _OFF_WHEN_BLANK else "auto")
        super().__init__(placeholder=f"{blank} ", classes="field")
        self.spec = spec
        self.put(value)

    def put(self, value: Any) -> None:
        """Show a value."""
        self._given = value
        self.value = _written(value)

    def get(self) -> Any:
        """The value that is typed, or a `SettingError`."""
        if self.value == printable(_written(self._given)):
            return self._given  # untouched, so a comma inside a name stays a part of it
        words = [w.strip() for w in (self.value.split(",") if self.spec.repeated else [self.value])]
        values = [self._parsed(word) for word in words if word]
        if not values:
            return self.spec.default
        return self.spec.checked(values if self.spec.repeated else values[0])

    def _parsed(self, word: str) -> Any:
        with suppress(ValueError, RuntimeError):
            return Path(word).expanduser() if self.spec.kind is Path else self.spec.kind(word)
        return word  # for the setting to refuse in its own words


class ChoiceField(Widget, can_focus=True):
    """A setting with a few values, which Space and the arrow keys go through."""

    BINDINGS = [  # noqa: RUF012
        Binding("space,right", "turn(1)", "change"),
        Binding("left", "turn(-1)", "change", show=False),
    ]

    def __init__(self, spec: Spec, value: Any) -> None:
        super().__init__(classes="field")
        self.spec = spec
        unset = [None] if spec.default is None else []
        self._choices: Sequence[Any] = [*unset, *(spec.choices or (False, True))]
        self._value = value

    def put(self, value: Any) -> None:
        """Show a value."""
        self._value = value
        self.refresh(layout=True)

    def get(self) -> Any:
        """The value that is shown."""
        return self._value

    def action_turn(self, step: int) -> None:
        self.put(self._choices[(self._choices.index(self._value) + step) % len(self._choices)])

    def render(self) -> Text:
        return Text(_written(self._value) or "auto")


SettingField = TextField | ChoiceField


def field_for(spec: Spec, settings: Settings) -> SettingField:
    """The field that suits a setting, holding its present value."""
    chosen = (spec.choices or spec.kind is bool) and not spec.repeated
    return (ChoiceField if chosen else TextField)(spec, getattr(settings, spec.name))


def edited(settings: S, fields: Iterable[SettingField]) -> S:
    """`settings` with the fields' values, or a `SettingError`."""
    return replace(settings, **{field.spec.name: field.get() for field in fields})


def _written(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_written, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
