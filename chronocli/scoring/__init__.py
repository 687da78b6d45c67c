"""Deviations, intervals and baselines."""
