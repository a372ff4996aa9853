"""Parsed datasets, kept on disk for the next command."""
