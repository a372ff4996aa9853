"""Classifiers side by side, each one's errors, and how well they transfer."""
