"""The old name of `saving.save_table`, until its callers have switched."""

from hettui.views.formats.saving import save_table

save_csv = save_table
