"""A trained model: its forecasts, its updates and its file."""
