"""The Evaluate tab: detectors by anomaly type and by attack."""
