"""The classifiers. Each is fitted on plain arrays, and predicts from them."""
