"""Portable features: the same columns from any flow log."""
