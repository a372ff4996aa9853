"""The commands that no `Analysis` gives. Each imports its engine only when it is run."""
