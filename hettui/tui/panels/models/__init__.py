"""Classifiers side by side, each one's errors, and how well they transfer."""

from hettui.tui.panels.models.panel import ModelsPanel

__all__ = ["ModelsPanel"]
