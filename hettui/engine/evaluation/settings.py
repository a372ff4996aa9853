"""What every evaluation takes as given."""

UNKNOWN_CLASSES = ("unknown", "unlabelled")
"""Rows of these classes may be attacks or not, so they are scored but not judged."""
SIGNIFICANCE = 0.05
"""A p below this counts as evidence."""
