"""Parsed pieces to one table, in analysis order."""
