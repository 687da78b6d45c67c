"""From readings and queries to named arrays."""
