"""Forecasts for files whose timestamps are irregular."""
