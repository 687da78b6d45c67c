"""Which of some rows of text name the columns, and which hold data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from chronocli.reading.cells import MISSING
from chronocli.reading.dates import MONTHS
from chronocli.reading.infer.names import is_time_name, matches
from chronocli.text import folded

COLUMNS_SEEN = 100
NUMBER = re.compile(r"[-+\u2212($€£\s]*[.,]?\d[\d\s.,'eE+%)€-]*(?:[KMB]|(?<=\d )[^\W\d]{1,3})?$")
DATE = re.compile(r"\d([-/.])\d\d?\1\d|\d:\d\d|(?<![\d.,])(19|20)\d\d(?:[QMW]|[-/ ]\w)|[^\d\s.,$(+-]\W*\b(19|20)\d\d\b")
YEAR = re.compile(r"(1[6-9]|2[01])\d\d(\d\d){0,2}$|[345]\d{4}$")  # perhaps with month and day; or a day number
UNIT = re.compile(r"[\[(].*[\])]$|\S{1,4}$|yy|deg", re.IGNORECASE)

Row = list[str]


def is_figure(cell: str) -> bool:
    """A number or a date."""
    return bool(NUMBER.match(cell) or DATE.search(cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_figure(cell) and any(map(str.isalnum, cell))


def count_wanted(names: Row, wanted: Sequence[str]) -> int:
    exact = set(map(folded, names))
    return sum(
        any(matches(pattern, name) for name in exact) if "*" in pattern else folded(pattern) in exact
        for pattern in wanted[:20]
    )


def trimmed(row: Row) -> Row:
    """Without outer spaces, and without the blank cells at its end."""
    cells = [cell.strip()[:200] for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def usual_width(rows: Sequence[Row]) -> int:
    """The length of the rows that hold the most cells between them."""
    counts = Counter(map(len, rows))
    return max(
        counts, key=lambda width: ((counts[width] > 1) * width * counts[width] + counts[width], width), default=0
    )


@dataclass(frozen=True)
class Figures:
    """The columns in which the rows of a table hold numbers or dates."""

    columns: list[int]
    dated: set[int]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Figures":
        lower = [row[:COLUMNS_SEEN] for row in rows[len(rows) // 2 :][:30]]

        def columns_with(test: Callable[[str], object]) -> list[int]:
            counts = Counter(column for row in lower for column, cell in enumerate(row) if test(cell))
            return sorted(column for column, count in counts.items() if 2 * count >= len(lower))

        return cls(columns_with(is_figure), set(columns_with(DATE.search)))

    def cells(self, row: Row) -> Row:
        return [row[column] for column in self.columns if column < len(row) and row[column].lower() not in MISSING]

    def is_data(self, row: Row) -> bool:
        cells = self.cells(row)
        return 2 * len(cells) >= max(len(self.columns), 1) and all(map(is_figure, cells))

    def is_date_heading(self, row: Row, fewest: int) -> bool:
        """Whether the row has dates, or a run of years, above columns of numbers."""
        dates = {column for column, cell in enumerate(row[:COLUMNS_SEEN]) if DATE.search(cell)}
        if dates:
            most = 2 * len(dates) > len(self.columns)
            return len(dates) >= fewest and not dates & self.dated and (most or not self.dated)
        years = [cell for cell in row[:COLUMNS_SEEN] if NUMBER.match(cell)]
        steps = {int(later) - int(year) for year, later in pairwise(years)} if all(map(YEAR.match, years)) else {0}
        in_turn = not steps or (any(steps) and (min(steps) >= 0 or max(steps) <= 0))
        return len(years) >= fewest and in_turn and not self.dated and not NUMBER.match(row[0])


@dataclass(frozen=True)
class Header:
    names: Row  # none, if the data has no names above it
    body: int  # the position of the first row under it, and under any row of units
    title: str
    figures: Figures
    has_data: bool


def find_header(given: Sequence[Row], wanted: Sequence[str]) -> Header:
    """The header among the top rows of a table, below any title."""
    rows = {at: cells for at, row in enumerate(given) if any(map(str.isalnum, "".join(cells := trimmed(row))))}
    lower = list(rows)[len(rows) // 2 :]
    width = usual_width([rows[at] for at in lower])
    full = {at: row for at, row in rows.items() if 2 * len(row) > width}
    figures = Figures.of(list(full.values()))
    data = [figures.is_data(row) for row in full.values()]
    start = next((at for rank, at in enumerate(full) if all(data[rank : rank + 3])), None)
    above = [at for at in full if start is None or at < start]

    def rank(at: int) -> tuple[int, ...]:
        words = {cell for cell in rows[at] if cell and not is_figure(cell)}
        like_units = all(UNIT.match(word) for word in words)
        like_a_note = rows[at][0].startswith("#") or rows[at][0].endswith(":")
        fits = width <= len(rows[at]) <= len(given[lower[-1]])
        if not figures.columns:  # in a table of words, any row would pass for a header
            return count_wanted(rows[at], wanted), not like_a_note, len(rows[at]) >= width, -at
        score = min(len(words), width) + any(map(is_time_name, words)) + fits - like_a_note
        return count_wanted(rows[at], wanted), score, not like_units, -at if start is None or like_units else at

    candidates = [at for at in full if at in above or at == start][:30]
    widest = max((sum(map(bool, rows[at])) for at in above), default=0)
    named = [at for at in above if 2 * sum(map(bool, rows[at])) > min(widest, width)]
    dated = [
        at
        for at in candidates[: len(full) - 1]
        if len(rows[at]) >= width and figures.is_date_heading(rows[at], 3 if set(named) - {at} else 1)
    ]
    if dated:
        header = dated[-1]
    elif named:
        header = max(named, key=rank)
    elif start is not None and count_wanted(rows[start], wanted):
        header = start
    else:
        return Header([], 0, "", figures, start is not None)

    names, top, bottom = given[header], header, header
    for upper, under in [(header - 1, header), (header, header + 1)]:
        joined = _joined(rows.get(upper, []), rows.get(under, [])) if under != start or under == header else None
        if joined and (any(map(DATE.search, joined)) or count_wanted(joined, wanted) >= count_wanted(names, wanted)):
            names, top, bottom = joined, upper, under
            break

    def is_no_data(at: int) -> bool:
        """An empty row, a rule, or a row of units."""
        row = rows.get(at)
        return row is None or (not any(map(is_figure, row)) and any(map(is_word, figures.cells(row))))

    body = bottom + 1 + sum(1 for _ in takewhile(is_no_data, range(bottom + 1, start or 0)))
    return Header(names, body, _title(rows, top), figures, start is not None and any(at >= body for at in full))


def _joined(upper: Row, lower: Row) -> Row | None:
    """The names of a header in two rows, where each upper cell, such as a year, spans several lower ones."""
    spans = (upper + [""] * len(lower))[: len(lower)]
    for at in range(1, len(spans)):
        spans[at] = spans[at] or spans[at - 1]
    own = [cell for cell in lower if cell]
    months = sum(cell.lower() in MONTHS or bool(re.fullmatch(r"Q[1-4]", cell)) for cell in own) >= 3
    years = months and any(upper[1:]) and all(YEAR.match(cell) for cell in upper[1:] if cell)
    repeats = len(set(own)) < len(own) and len(set(spans)) < len(spans) - 1 and len(set(upper[1:]) - {""}) > 1
    if not years and not (repeats and any(map(is_word, own[1:]))):
        return None
    names = [span if span == cell else f"{span} {cell}".strip() for span, cell in zip(spans, lower, strict=True)]
    names[0] = lower[0] or spans[0]
    return names if len(set(names)) == len(names) else None


def _title(rows: dict[int, Row], header: int) -> str:
    """The nearest lines above the header, without those that change from one export to the next."""
    last = max((at for at in rows if at < header), default=-1)
    lines = [" ".join(filter(None, rows[at])) for at in takewhile(rows.__contains__, range(last, -1, -1))]
    return " ".join(line for line in lines[::-1] if not line.startswith("#") and not DATE.search(line))
