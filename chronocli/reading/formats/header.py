"""Which row of a sheet or a CSV file names the columns."""

import re
from collections import Counter
from collections.abc import Sequence

from chronocli.reading.cells import MISSING
from chronocli.reading.infer.names import is_time_name, matches

TOP_ROWS = 200
FIGURE = re.compile(
    r"[-+\u2212($€£\s]*[.,]?\d[\d\s.,'eE+%)€-]*$|.*(\d[-/.:]\d\d?[-/.:]\d|\d:\d\d|\b(19|20)\d\d(\b|[QMW]))"
)
UNIT = re.compile(r"[\[(].*[\])]$|\S{1,4}$|yy", re.IGNORECASE)


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int | None:
    """The position of the header among the top rows, below any title. None if the data has no names above it."""
    filled = {at: [cell.strip()[:80] for cell in row] for at, row in enumerate(rows) if any(map(str.strip, row))}
    if not filled:
        return None
    start = _first_data_row(filled)
    above = [at for at in filled if start is None or at < start]
    if not above:
        return next((at for at in list(filled)[:1] if _wanted_count(filled[at], wanted)), None)

    def rank(at: int) -> tuple[int, ...]:
        words = {cell for cell in filled[at] if cell and not FIGURE.match(cell)}
        like_units = all(UNIT.match(word) for word in words)
        like_a_note = filled[at][0].startswith("#") or filled[at][0].endswith(":")
        named = _wanted_count(filled[at], wanted)
        order = -at if start is None or like_units else at
        return named, len(words) + any(map(is_time_name, words)) - like_a_note, not like_units, order

    widest = max(sum(map(bool, filled[at])) for at in above)
    return max((at for at in above if 2 * sum(map(bool, filled[at])) > widest), key=rank)


def _wanted_count(row: list[str], wanted: Sequence[str]) -> int:
    return sum(any(matches(pattern, cell) for cell in row) for pattern in wanted[:20])


def _first_data_row(filled: dict[int, list[str]]) -> int | None:
    """The first of a run of rows that hold figures in the columns where the lower rows do."""
    lower = [row[:50] for row in list(filled.values())[len(filled) // 2 :]]
    counts = Counter(column for row in lower for column, cell in enumerate(row) if FIGURE.match(cell))
    columns = [column for column, count in counts.items() if 2 * count >= len(lower)]

    def is_data(row: list[str]) -> bool:
        cells = [row[column] for column in columns if column < len(row) and row[column].lower() not in MISSING]
        return 2 * len(cells) >= max(len(columns), 1) and all(FIGURE.match(cell) for cell in cells)

    data = [is_data(row) for row in filled.values()]
    return next((at for rank, at in enumerate(filled) if all(data[rank : rank + 3])), None)
