"""Themes: small TOML files of named colours, bundled or in the user's config folder."""

import codecs
import locale
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from rich.color import ANSI_COLOR_NAMES
from rich.terminal_theme import TerminalTheme
from textual.color import Color, ColorParseError
from textual.theme import Theme

from hettui.core.errors import InputError, SettingError
from hettui.core.paths import bundled, config_dir
from hettui.tui import look
from hettui.tui.state.config import read_toml

DEFAULT = "dark"
SIXTEEN_COLOURS = "16-colour"

_SLOTS = {
    "normal": look.NORMAL,
    "attack": look.ATTACK,
    "point": look.POINT,
    "collective": look.COLLECTIVE,
    "contextual": look.CONTEXTUAL,
    "good": look.GOOD,
    "warning": look.WARNING,
    "error": look.ERROR,
    "accent": look.ACCENT,
    "muted": look.MUTED,
    "series-6": look.SERIES[5],
    "series-7": look.SERIES[6],
}
_SURFACES = ("background", "foreground", "surface", "rule", "cursor")
_PALETTES = ("own", "terminal", "none")


@dataclass(frozen=True)
class ThemeFile:
    """A theme file's content."""

    name: str
    palette: str
    ascii: bool
    colours: dict[str, Color]

    def suited(self) -> "ThemeFile":
        """This theme within what the environment allows."""
        palette = "none" if os.environ.get("NO_COLOR") else self.palette
        return replace(self, palette=palette, ascii=self.ascii or not _speaks_utf8())

    def slots(self) -> TerminalTheme:
        """The colour of each of the sixteen slots that `look` draws with."""
        rgb = {name: colour.rgb for name, colour in self.colours.items()}
        slots = [rgb["rule"], *[rgb["foreground"]] * 15]
        slots[ANSI_COLOR_NAMES["bright_green"]] = rgb["good"]
        for name, slot in _SLOTS.items():
            slots[ANSI_COLOR_NAMES[slot]] = rgb[name]
        return TerminalTheme(rgb["background"], rgb["foreground"], slots[:8], slots[8:])

    def for_textual(self) -> Theme:
        """This theme as Textual's, for the colours that CSS names."""
        own = self.palette == "own"
        if own:
            named = {name: colour.hex for name, colour in self.colours.items()}
        else:
            named = dict.fromkeys(_SURFACES, "ansi_default") | {"rule": look.MUTED}
            named |= _SLOTS
        return Theme(
            f"{self.name}-{self.palette}",
            primary=named["accent"],
            accent=named["accent"],
            success=named["good"],
            warning=named["warning"],
            error=named["error"],
            foreground=named["foreground"],
            background=named["background"],
            surface=named["surface"],
            panel=named["surface"],
            dark=self.colours["background"].brightness < 0.5,
            ansi=not own,
            variables=named | _widget_variables(named, own),
        )


def _widget_variables(named: dict[str, str], own: bool) -> dict[str, str]:
    # Without colours of its own, a cursor is reverse video, which reads on any terminal.
    return {
        "ansi-background": named["background"],
        "ansi-foreground": named["foreground"],
        "text-muted": named["muted"],
        "block-cursor-foreground": named["foreground"],
        "block-cursor-background": named["cursor"],
        "block-cursor-text-style": "bold" if own else "reverse",
        "block-cursor-blurred-foreground": named["foreground"],
        "block-cursor-blurred-background": named["surface"],
        "block-cursor-blurred-text-style": "none" if own else "bold",
        "input-cursor-foreground": named["foreground"],
        "input-cursor-background": named["background"],
        "input-cursor-text-style": "reverse",
        "input-selection-foreground": named["foreground"],
        "input-selection-background": named["cursor"],
        "field-style": "none" if own else "underline",
    }


def theme_files() -> dict[str, Path]:
    """Every theme by name. A user's file takes the place of a bundled one of its name."""
    folders = bundled("themes"), config_dir() / "themes"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def read_theme(name: str) -> ThemeFile:
    """The theme of this name. Colours that it leaves out are those of the default theme."""
    files = theme_files()
    if name not in files:
        raise SettingError(f"theme must be one of {', '.join(files)}, not {name!r}.")
    kinds = {"palette": str, "ascii": bool, "colours": dict}
    base = read_toml(bundled("themes") / f"{DEFAULT}.toml", kinds)["colours"]
    entries = read_toml(files[name], kinds)
    file = str(files[name])
    palette = entries.get("palette", "own")
    if palette not in _PALETTES:
        raise InputError(f"there is no palette {palette!r}", f"Use {', '.join(_PALETTES)}", file)
    colours = {}
    for role, value in (base | entries.get("colours", {})).items():
        if role not in base:
            raise InputError(f"there is no colour {role!r}", f"Use {', '.join(base)}", file)
        try:
            colours[role] = Color.parse(str(value))
        except ColorParseError as error:
            raise InputError(f"{role} is not a colour", 'Write it as "#rrggbb"', file) from error
    return ThemeFile(name, palette, entries.get("ascii", False), colours)


def _speaks_utf8() -> bool:
    # Python moves a bare C locale to UTF-8 by itself: it sets LC_CTYPE, and UTF-8 mode is on.
    chosen = os.environ.get("LC_ALL") or "PYTHONUTF8" in os.environ
    coerced = sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8" and not chosen
    return not coerced and codecs.lookup(locale.getencoding()).name == "utf-8"
