"""What every layer shares: errors, progress, settings, runners, kernels and saving files."""
