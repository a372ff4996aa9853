from hettui.tui.panels.settings_bar import SettingsBar

__all__ = ["SettingsBar"]
