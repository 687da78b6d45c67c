"""Synthetic series, each with many futures."""
