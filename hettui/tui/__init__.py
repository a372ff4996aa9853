"""The workbench. Imports run from `shell` through `panels`, `dialogs` and `widgets` to `state`."""
