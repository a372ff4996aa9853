"""Moved to `hettui.engine.families`."""

from hettui.engine.families import family_of

__all__ = ["family_of"]
