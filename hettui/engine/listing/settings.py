"""Which flows to list, and how."""

from dataclasses import dataclass

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting

GLANCE = 20


@dataclass(frozen=True)
class ListSettings(Settings):
    """The order, the columns and the length of a listing."""

    group_by: tuple[str, ...] = setting(
        (), "List groups of flows, by a column, a role or a bucket as in time:1h.", metavar="NAME"
    )
    having: str | None = setting(
        None, "Keep the groups that match, as in 'flows>100 bytes<1M'.", metavar="FILTER"
    )
    sort: str | None = setting(None, "Sort by this column or role, least first.", metavar="COLUMN")
    descending: bool = setting(False, "Sort greatest first.")
    column: tuple[str, ...] = setting((), "List only this column or role.", metavar="COLUMN")
    hide: tuple[str, ...] = setting((), "Do not list this column.", metavar="COLUMN")
    pin: tuple[str, ...] = setting((), "List this column before the others.", metavar="COLUMN")
    limit: int | None = setting(
        None,
        f"List at most this many flows; 0 lists all. By default {GLANCE} in a table, or else all.",
        least=0,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.having and not self.group_by:
            raise SettingError("having chooses among groups. Add --group-by, or use --where.")
