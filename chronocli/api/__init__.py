"""The commands as calls on DataFrames. Flags are keywords, and warnings are Python's own."""
