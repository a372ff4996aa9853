"""`evaluate`: a grid of datasets by detectors, judged by attack and by anomaly type."""
