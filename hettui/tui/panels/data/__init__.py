"""The Data panel: what is in the file, and what is wrong with it."""
