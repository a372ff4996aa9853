"""Histogram boosting, each class against the rest: the default model."""
