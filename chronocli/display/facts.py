"""Facts under their headings, for `inspect`."""

from collections.abc import Mapping

from rich.table import Table

from chronocli.display.tables import plain


def facts_table(facts: Mapping[str, list[str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for heading, lines in facts.items():
        for position, line in enumerate(lines):
            table.add_row(plain("" if position else heading, "bold"), plain(line))
    return table
