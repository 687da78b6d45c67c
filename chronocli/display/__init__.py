"""Rich tables, terminal plots and the HTML page."""
