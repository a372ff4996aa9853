"""Moved to `hettui.readers.profiles.layout`."""

from hettui.readers.profiles.layout import layout_of

__all__ = ["layout_of"]
