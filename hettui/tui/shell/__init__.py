"""The frame around the panels: the app, its keys and its global actions."""
