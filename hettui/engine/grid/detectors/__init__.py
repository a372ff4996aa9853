"""What can fill a column of the grid: built-in detectors, other people's, and given scores."""
