"""The largest input that is accepted. Past these, a file or a call is refused at once."""

COLUMNS = 20_000
CELL_CHARACTERS = 1_000_000
UNPACKED_BYTES = 4 * 2**30  # of one compressed file or workbook, or of standard input
PACKING_RATIO = 500  # unpacked size over packed size, for what unpacks to more than 64 MiB
READINGS = 200_000_000  # held in memory at once
FORECAST_ROWS = 5_000_000
