"""The rows themselves. Every other panel drills down to this one."""
