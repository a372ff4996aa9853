"""What the workbench holds: the open dataset, the config and running jobs."""
