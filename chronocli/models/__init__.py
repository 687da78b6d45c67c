"""From readings and queries to quantiles."""
