"""Rich tables in one style. Every cell is plain text, never markup."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.table import Column, Table
from rich.text import Text

from chronocli.display.text import figure, printable

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 40
LONGEST_FIGURE = 36  # a longer cell is a sentence, which may wrap


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style=style)


class WholeFigures(Table):
    """Where the width is short, names fold, and figures go on in further tables below. No figure is ever broken."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        gap = max(self.padding[1], self.padding[3]) + 1
        names = [column for column in self.columns if column.justify == "left"]
        figures = [replace(column, min_width=_width(column)) for column in self.columns[len(names) :]]
        room = options.max_width + gap - min(sum(_width(column) + gap for column in names), options.max_width // 2)
        widths = [_width(column) + gap for column in figures]
        for count in range(1, max(len(figures), 1) + 1):
            edges = [len(figures) * part // count for part in range(count + 1)]
            if all(sum(widths[start:stop]) <= room for start, stop in pairwise(edges)):
                break
        for start, stop in pairwise(edges):
            part = copy(self)
            part.columns = [replace(column, _index=at) for at, column in enumerate(names + figures[start:stop])]
            for column in part.columns[len(names) :]:
                column.no_wrap = _width(column) < LONGEST_FIGURE
            part.title, part.caption = None if start else self.title, self.caption if stop == len(figures) else None
            if start:
                yield ""
            yield from Table.__rich_console__(part, console, options)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, options.max_width)


def _width(column: Column) -> int:
    lines = (line for cell in (column.header, *column.cells) for line in str(cell).split("\n"))
    return min(max(map(cell_len, lines)), LONGEST_FIGURE)


def text_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", left: int = 1) -> Table:
    """The first `left` columns are names, and the others figures."""
    table = WholeFigures(
        title=plain(title, "bold") if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for place, header in enumerate(headers):
        table.add_column(plain(header), justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return table


def frame_table(rows: "pd.DataFrame", *, title: str = "", most: int = MOST_ROWS, digits: int | None = None) -> Table:
    """The first `most` rows, and a count of the rest. Floats get `digits` significant digits, or else all of theirs."""
    from chronocli.display.formats import spelt_out

    shown = rows.head(most)
    cells = [_cells(column.to_pylist(), digits) for column in spelt_out(shown).columns]
    cells = [_brief_times(each) if dtype.kind == "M" else each for each, dtype in zip(cells, rows.dtypes, strict=True)]
    is_number = [dtype.kind in "fiu" for dtype in rows.dtypes]
    left = is_number.index(True) if any(is_number) else len(is_number)
    table = text_table([str(name) for name in rows.columns], zip(*cells, strict=True), title=title, left=left)
    if len(rows) > most:
        table.caption = plain(f"and {len(rows) - most:,} more rows, which --output FILE or a pipe gets", "dim")
        table.caption_justify = "left"
    return table


def _brief_times(texts: list[str]) -> list[str]:
    """With a space for the T, at which a narrow cell can wrap, and no seconds if they are all zero."""
    on_minutes = all(text[16:19] in ("", ":00") and "." not in text for text in texts)
    return [(text[:16] + text[19:] if on_minutes else text).replace("T", " ") for text in texts]


def _cells(values: list[object], digits: int | None) -> list[str]:
    if not any(isinstance(value, float) for value in values):
        return ["" if value is None else str(value) for value in values]
    texts = [
        (figure(value, digits) if digits else f"{value:.12g}") if isinstance(value, float) else "" for value in values
    ]
    if digits or any("e" in text for text in texts):
        return texts
    decimals = max(len(text.partition(".")[2]) for text in texts)  # the same in each row, so that the points line up
    return [text and f"{float(text):.{decimals}f}" for text in texts]


def facts_table(facts: Mapping[str, list[str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for heading, lines in facts.items():
        for position, line in enumerate(lines):
            table.add_row(plain("" if position else heading, "bold"), plain(line))
    return table
