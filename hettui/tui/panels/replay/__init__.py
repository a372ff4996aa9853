"""The sliding DBSCAN, played back a window at a time."""
