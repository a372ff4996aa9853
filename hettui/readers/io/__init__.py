"""Paths to lines: files, archives, compression and logs that are still being written."""
