"""Judging detectors and classifiers against labels."""
