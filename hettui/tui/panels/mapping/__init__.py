"""The Mapping panel, and the views that it shares with the Association panel."""
