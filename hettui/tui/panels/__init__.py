"""`Panel` and what panels share, then a module or a package for each tab."""
