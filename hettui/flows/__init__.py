"""The Flows table: its columns, labels, store and filters."""
