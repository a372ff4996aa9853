"""The charts of each result. The first of each is the one that a file gets by default."""
