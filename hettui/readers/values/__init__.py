"""Text to values: numbers and times, however they are spelled."""
