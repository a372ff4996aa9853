"""How `convert` cuts a dataset."""

from dataclasses import dataclass

from hettui.core.settings import Settings, setting


@dataclass(frozen=True)
class ConvertSettings(Settings):
    """The options of `convert`."""

    partition_rows: int = setting(131_072, "Rows in each file.", least=1)
