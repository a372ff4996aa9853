"""Profiles: what the columns and labels of known datasets mean, as TOML."""
