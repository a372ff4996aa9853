"""Moved to `caveats`."""

from hettui.views.results import caveats

order_cautions = caveats.order_cautions
