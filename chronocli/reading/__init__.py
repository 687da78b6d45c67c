"""From files to readings."""
