"""The inputs of detectors and models, derived from any table of flows."""
