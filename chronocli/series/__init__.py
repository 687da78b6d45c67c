"""The types that every part shares: readings, their schema, and time."""
