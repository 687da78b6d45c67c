"""Where the tables of a text begin and end, and which of them hold the readings."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from chronocli.errors import DataError, note
from chronocli.reading.formats.header import Header, Row, count_wanted, find_header, is_figure, is_word, trimmed
from chronocli.reading.infer.names import SUMMARY_WORDS, has_word, is_time_name
from chronocli.reading.table import check_width
from chronocli.text import folded, listed

TOP_ROWS = 200
TOP_BYTES = 2**18
ROW_BYTES = 2**23
FEW_ROWS = 20  # a block with no header and no more rows is taken for notes
BREAK = re.compile(
    rb'\n(?!"?\d|\s+"?\d[^\n,;\t|]*+[,;\t|][^\n\d]*+\d)'  # for speed: not before what is plainly a row of figures
    rb"(?:#[^\n]*+\n|[^\d\n]*+\n)++"  # empty lines, comments and lines with no digit
)


@dataclass
class Section:
    """One table: its header, and the bytes of the rows under it."""

    header: Header
    top: list[Row]  # the first of those rows
    start: int
    stop: int

    @property
    def words(self) -> set[str]:
        return {folded(name) for name in self.header.names if is_word(name.strip())}

    def continues_with(self, row: Row) -> bool:
        figures = self.header.figures
        return figures.is_data(row) and row != trimmed(self.header.names) and not figures.is_date_heading(row, 3)

    def is_like(self, other: "Section") -> bool:
        """Whether both are parts of one table. Long headers may differ in a column or two."""
        if has_word(self.header.title, SUMMARY_WORDS) and not has_word(other.header.title, SUMMARY_WORDS):
            return False
        differing = self.words ^ other.words
        return not differing or (len(self.words & other.words) >= 5 and not any(map(is_time_name, differing)))


def top_lines(data: bytes, name: str, start: int = 0, stop: int | None = None) -> list[str]:
    stream, lines, stop = io.BytesIO(data), list[str](), len(data) if stop is None else stop
    stream.seek(start)
    while stream.tell() < stop and len(lines) < TOP_ROWS and (len(lines) < 10 or stream.tell() - start < TOP_BYTES):
        line = stream.readline(ROW_BYTES + 1)
        if len(line) > ROW_BYTES:
            raise DataError(f"{name}: a row is longer than the limit of {ROW_BYTES // 2**20} MiB.")
        lines.append(line.decode())
    return lines


def split_rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """Each row's cells, and how many lines lie above each row and above the end."""
    csv.field_size_limit(10 * ROW_BYTES)
    plain = (line.replace("\r", "") for line in lines)
    reader, rows, above = csv.reader(plain, delimiter=separator, skipinitialspace=True), [], [0]
    for row in reader:
        rows.append(row)
        above.append(reader.line_num)
    return rows, above


def find_sections(data: bytes, name: str, wanted: Sequence[str], separator: str) -> list[Section]:
    """The table that best fits what is wanted, and all others like it."""

    def section_at(start: int, stop: int) -> Section:
        lines = top_lines(data, name, start, stop)
        rows, above = split_rows(lines, separator)
        check_width(max(map(len, rows), default=0), name)
        header = find_header(rows, wanted)
        return Section(header, rows[header.body :], start + len("".join(lines[: above[header.body]]).encode()), stop)

    sections, loose = list[Section](), 0  # from `loose` on, the text belongs to no table yet
    for start, stop in _blocks(data):
        last = sections[-1] if sections else None
        rows = [trimmed(row) for row in split_rows(top_lines(data, name, start, stop), separator)[0]]
        first = next(filter(None, rows), [])
        if last and last.continues_with(first):
            last.stop = loose = stop
            continue
        found = section_at(loose if data.count(b"\n", loose, start) < TOP_ROWS // 2 else start, stop)
        set_apart = loose < start or not any(rows[:1]) or rows[0][0].startswith("#")
        if _is_table(found, last, set_apart):
            sections.append(found)
            loose = stop
        elif last and (not set_apart or len(rows) > FEW_ROWS * 2 or any(_may_be_data(row, last) for row in rows)):
            last.stop = loose = stop
    if not sections:
        return [section_at(0, len(data))]

    def rank(section: Section) -> tuple[int, ...]:
        header = section.header
        timed = bool(header.figures.dated) or any(is_time_name(name) or is_figure(name) for name in header.names)
        return len(section.top) > 1, count_wanted(header.names, wanted), timed, section.stop - section.start

    best = max(sections, key=rank)
    if others := [listed(each.header.names, 4) for each in sections if not each.is_like(best) and len(each.top) > 2]:
        shown = "; ".join(islice(dict.fromkeys(others), 3))
        note(f"{name}: read the table of {listed(filter(None, best.header.names), 4)}, and not that of {shown}.")
    return [section for section in sections if section.is_like(best)]


def _blocks(data: bytes) -> Iterator[tuple[int, int]]:
    """The text, cut before each break that is not inside a quoted cell."""
    start = seen = quotes = 0
    for found in BREAK.finditer(data):
        quotes, seen = quotes + data.count(b'"', seen, found.start()), found.start()
        if quotes % 2 == 0:
            yield start, (start := seen + 1)
    yield start, len(data)


def _is_table(found: Section, last: Section | None, set_apart: bool) -> bool:
    """A row of stray words is no header: one names its columns of figures, and stands apart or names a time."""
    header = found.header
    if not header.has_data or last is None:
        return header.has_data and (bool(header.names) or len(found.top) > FEW_ROWS)
    names = header.figures.cells(trimmed(header.names))
    if len(set(names)) < max(0.8 * len(header.figures.columns), 1):
        return False
    after_notes = len(last.top) < 3 and len(found.top) > FEW_ROWS
    return set_apart or after_notes or any(map(is_time_name, names)) or found.words == last.words


def _may_be_data(row: Row, section: Section) -> bool:
    first = section.header.figures.columns[0]
    return section.continues_with(row) or (first < len(row) and is_figure(row[first]) and len(row) > 1)
