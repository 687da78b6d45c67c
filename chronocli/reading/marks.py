"""Whether a file's numbers have a decimal point or a decimal comma."""

import pyarrow as pa

from chronocli.errors import warn
from chronocli.reading.cells import bare_numbers, has, mark_evidence
from chronocli.reading.table import Table

COLUMNS_SEEN = 40


def has_decimal_comma(table: Table, first: list[str], stored: bool | None) -> bool:
    """Settled by any number that can be read only one way, in the `first` columns before others."""
    if table.separator is None:
        return False
    samples = {}
    for name in list(dict.fromkeys([*first, *table.columns]))[:COLUMNS_SEEN]:
        if pa.types.is_string(table[name].cells.type):
            texts = samples[name] = bare_numbers(table[name].sample.cells.combine_chunks())
            commas, points = mark_evidence(texts, ",", ".").sum(), mark_evidence(texts, ".", ",").sum()
            if commas != points and has(texts, r"^[-+]?[\d.,' ]+(e[-+]?\d+)?$").mean() > 0.5:
                return bool(commas > points)
    if stored is not None:
        return stored
    for name, texts in samples.items():
        for mark in ",.":
            open_ = has(texts, rf"^[-+]?\d{{1,3}}[{mark}]\d{{3}}$")
            if not open_.any():
                continue
            if table.separator == ",":
                return False
            if has(texts, r"^[-+]?\d{3}$").any():  # 987 beside 1,023
                return mark == "."
            comma = mark == "," and table.separator == ";"
            if mark == "," or table.separator == ";":
                example, chosen, other = texts.filter(open_)[0], *(["comma", "point"] if comma else ["point", "comma"])
                fault = f"{example} in {name} is read with a decimal {chosen}"
                warn(f"{table.name}: {fault}; if not, pass --decimal {other}.")
            return comma
    return False
