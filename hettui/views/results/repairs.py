"""Moved to `caveats`."""

from hettui.views.results import caveats

repair_notes = caveats.repair_notes
