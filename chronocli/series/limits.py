"""The largest input that is accepted. Past these, a file or a call is refused at once."""

COLUMNS = 20_000
CELL_BYTES = 1_000_000
SHEET_CELLS = 25_000_000  # from A1 to the last row and column in use
UNPACKED_BYTES = 4 * 2**30  # of one compressed file or workbook, or of standard input
PACKING_RATIO = 200  # unpacked size over packed size
ALWAYS_UNPACKED_BYTES = 256 * 2**20  # whatever that ratio
READINGS = 200_000_000  # held in memory at once
WHOLE_CELLS = 60_000_000  # of Parquet; more is sampled, or read in batches
BATCH_CELLS = 15_000_000
PERIODS = 50_000_000  # made by --per
SIDE_CELLS = 5_000_000  # of a table for --join
EVENT_CELLS = 4_000_000  # that a model keeps behind its merged rows
FORECAST_ROWS = 5_000_000
