"""The commands that no `Analysis` gives. Each is the function `command` in its module."""
