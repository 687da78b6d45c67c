"""When each series will next be read."""
