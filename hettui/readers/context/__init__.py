"""What a sensor's other logs and events say of a connection."""
