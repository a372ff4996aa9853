"""Rows to connections: the step before anything reasons about hosts."""
