"""Moved."""

from hettui.engine.mapping.evidence import rows_in_bin

__all__ = ["rows_in_bin"]
