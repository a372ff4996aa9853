"""Studies: a TOML file of inputs and steps, which can be handed over and run again."""
