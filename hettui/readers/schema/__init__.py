"""What the columns are: their types, roles and labels."""
