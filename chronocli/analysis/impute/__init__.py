"""Fills missing readings from those on both sides."""
