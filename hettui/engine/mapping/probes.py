"""Moved."""

from hettui.engine.mapping.bootstrap import VARIED, scaled

__all__ = ["VARIED", "scaled"]
