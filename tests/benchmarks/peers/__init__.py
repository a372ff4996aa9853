"""Each feature as a competent pandas and scikit-learn user would write it, for any labelled table.

A feature's peer takes `Data` and the feature's options. If it does only a sample of its work, it
returns the seconds that the rest would have taken. Whole commands time these modules as scripts,
so none imports hettui, or a library that its own work does not need.
"""
