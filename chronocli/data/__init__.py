"""From files to `Readings`: formats, times, column roles and each series' usual times."""
