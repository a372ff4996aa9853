"""The named behaviours. Each is one test of the conversations, and one file."""
