"""One module for each result, which lays it out as a `View`."""
