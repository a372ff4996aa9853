"""Ranked incidents with their reasons, for the open file and for a live log."""
