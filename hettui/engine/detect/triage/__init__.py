"""What an analyst does with incidents: finds them, judges them, and safelists them."""
