"""Following a live log and scoring its flows as they arrive."""
