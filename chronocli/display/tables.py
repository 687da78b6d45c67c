"""Rich tables in one style. Every cell is plain text, never markup."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.table import Table
from rich.text import Text

from chronocli.display.text import figure, printable

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 40


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style=style)


def text_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", left: int = 1) -> Table:
    """The first `left` columns are names, and the others figures. A narrow terminal folds cells, and cuts none."""
    table = Table(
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
