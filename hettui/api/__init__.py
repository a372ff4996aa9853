"""What the command line, the workbench and Python callers share: loading, and each analysis."""
