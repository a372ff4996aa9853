"""The user's lists: a safelist hides flows, and indicators raise incidents."""
