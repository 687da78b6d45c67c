"""Columns that are lined up with spaces."""

import re
from collections.abc import Sequence
from itertools import pairwise

from chronocli.reading.formats.header import count_wanted, find_header, usual_width

CELLS = [  # what one cell may be: a word, or a date with its time; a word; words with single spaces between them
    re.compile(r'"[^"]*"|\S+(?: \d\d?:\d\d\S*(?: [AaPp][Mm]\b)?)?'),
    re.compile(r'"[^"]*"|\S+'),
    re.compile(r"\S+(?: \S+)*"),
]


def with_tabs(data: bytes, top: list[str], wanted: Sequence[str]) -> bytes:
    """The text with a tab between cells. They are cut in the way that gives the header as many as the rows."""

    def fit(cell: re.Pattern[str]) -> tuple[int, bool, int]:
        rows = [cell.findall(_uncommented(line)) for line in top]
        header = find_header(rows, wanted)
        return count_wanted(header.names, wanted), len(header.names) == usual_width(rows[header.body :]), -header.body

    cell = max(CELLS, key=fit)
    rows = [cell.findall(_uncommented(line)) for line in top]
    header = find_header(rows, wanted)
    width = usual_width(rows[header.body :])
    width = (
        max(width, len(header.names)) if any(len(row) == len(header.names) for row in rows[header.body :]) else width
    )
    full = [line for line, row in zip(top[header.body :], rows[header.body :], strict=True) if len(row) == width]
    places = list(zip(*([found.span() for found in cell.finditer(line)] for line in full), strict=False))
    spans = [(min(start for start, _ in place), max(end for _, end in place)) for place in places]
    lined_up = len(spans) > 1 and all(left[1] < right[0] for left, right in pairwise(spans))

    def cut(number: int, line: str) -> list[str]:
        cells = cell.findall(line := _uncommented(line))
        return _by_place(line, cell, spans) if lined_up and number >= header.body and len(cells) != width else cells

    return "\n".join("\t".join(cut(*each)) for each in enumerate(data.decode().split("\n"))).encode()


def _uncommented(line: str) -> str:
    return " " + line[1:] if line.startswith("# ") else line


def _by_place(line: str, cell: re.Pattern[str], spans: list[tuple[int, int]]) -> list[str]:
    """For a row with blanks or with more words: each goes to the column that it stands in. A remark at the end goes."""
    cells = [""] * len(spans)
    for found in cell.finditer(line):
        if found.start() <= spans[-1][1] + 1 or not found[0].isalpha():
            overlaps = [min(end, found.end()) - max(start, found.start()) for start, end in spans]
            at = overlaps.index(max(overlaps))
            cells[at] = f"{cells[at]} {found[0]}".strip()
    return cells
