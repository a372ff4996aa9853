"""The quick way to read the usual separated lines: those whose quotes enclose only plain cells."""
