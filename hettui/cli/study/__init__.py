"""`--study` and `hettui run`. A step is a command, so both work on any command alike."""
