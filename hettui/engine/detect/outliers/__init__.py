"""The second stage: the flows that no behaviour explains, scored by how rare their values are."""
