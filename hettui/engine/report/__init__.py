"""The audit, mapping, replay and incidents of one dataset, with what it takes to repeat them."""
