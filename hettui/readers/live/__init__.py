"""A log that is still being written, as `Flows`, a batch of lines at a time."""
