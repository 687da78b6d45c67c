"""What the calendar and known covariates do to a series: taken out of its history, and put back into its forecast."""
