"""A column's cells as labels or as numbers."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.reading.units import split_units, unit_factors, usual_unit

MISSING = {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "nil", "<na>", "\\n", "missing"}
MISSING |= {"-", "--", "---", "\u2013", "\u2014", "?", ".", "..", "...", "\u2026", ":"}
MISSING |= {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
NO_FIGURE = r"^(: ?[a-z]{1,3}|\*+)$"  # how statistics offices mark a gap
NO_NUMBER = MISSING | {"none", "inf", "-inf", "+inf", "infinity", "-infinity"}
FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0", "wahr": "1", "falsch": "0"}
RUNS_IN_A_SPREADSHEET = r"'*[=+\-@\t\r]"
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
CURRENCY = r" ?((us|[acr])?\$|[€£¥₹%]) ?|^(usd|eur|gbp|chf|jpy|cad|aud|inr|sek|nok|dkk|pln|kr\.?|rs\.?) ?"
SAMPLE = 2000


def unshield(text: str) -> str:
    """Without the `'` that a written CSV has before text that a spreadsheet would run."""
    return text[1:] if text.startswith("'") and re.match(RUNS_IN_A_SPREADSHEET, text) else text


def as_text(cells: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_floating(cells.type):  # Arrow would write a long id with an exponent
        whole = pc.and_(pc.equal(cells, pc.trunc(cells)), pc.less(pc.abs(cells), 2.0**63))
        return pc.if_else(whole, cells.cast(pa.int64(), safe=False).cast(pa.string()), cells.cast(pa.string()))
    try:
        return cells.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        texts = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())
        return pa.chunked_array([texts]) if isinstance(cells, pa.ChunkedArray) else texts


def distinct_of(cells: pa.ChunkedArray | pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The distinct cells, and each row's position among them: -1 if it is null."""
    encoded = pc.dictionary_encode(cells)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    return (encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices).to_numpy(), encoded.dictionary


def has(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def tidied(texts: pa.Array) -> pa.Array:
    """In lower case, with plain digits and spaces, and none at either end."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    return pc.utf8_lower(pc.utf8_trim(texts, " \t\r\n\0\"'\ufeff\u200b"))


def mark_evidence(texts: pa.Array, mark: str, other: str) -> np.ndarray:
    """Which numbers can be read only if `mark` comes before the fraction and `other` between thousands."""
    fraction = rf"(\d*[{mark}](\d{{1,2}}|\d{{4,}})|(0?|\d{{4,}})[{mark}]\d+|\d+([{other} ']\d{{2,3}})+[{mark}]\d*)"
    return has(texts, rf"^[-+]?({fraction}|\d+[{mark}]\d+e[-+]?\d+|\d{{1,3}}([{other}]\d{{2,3}})+[{other}]\d{{3}})$")


def bare_numbers(texts: pa.Array) -> pa.Array:
    """Without units, currency and percent signs, and with a plain minus in front."""
    texts = pc.replace_substring_regex(tidied(split_units(texts)[0]), CURRENCY, "")
    negative = r"^(?:\((.*)\)|[\x{2212}\x{2013}](.*)|(.*\d) ?[-\x{2212}])$"
    return pc.replace_substring_regex(pc.replace_substring(texts, "\u2019", "'"), negative, r"-\1\2\3")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: pa.ChunkedArray

    @property
    def is_text(self) -> bool:
        kind = self.cells.type
        numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_duration)
        return not any(test(kind) for test in numeric)

    @cached_property
    def sample(self) -> "Column":
        """Cells that are not null, from all over the column."""
        cells = self.cells.drop_null() if 2 * self.cells.null_count > len(self.cells) else self.cells
        if len(cells) > SAMPLE:
            rows = np.arange(SAMPLE) * len(cells) // SAMPLE
            cells = take_rows(cells, rows + rows * 7919 % (len(cells) // SAMPLE))  # uneven, so as to miss no phase
        return Column(self.name, cells.drop_null())

    @cached_property
    def unit(self) -> str:
        """The unit of its numbers, if the cells give one."""
        if not self.is_text or self.sample._plain_numbers(False) is not None:
            return ""
        return usual_unit(split_units(as_text(self.sample.cells).combine_chunks())[1])

    @cached_property
    def holds_words(self) -> bool:
        """Whether over a third of its cells are no numbers."""
        numbers, unread = self.sample.numbers()
        return 2 * len(unread) > np.isfinite(numbers).sum()

    @cached_property
    def labels(self) -> pd.Categorical:
        """The cells as text, with categories in order. A blank is the empty text."""
        codes, distinct = distinct_of(self.cells)
        texts = pc.utf8_trim(as_text(distinct), " \t\r\n\0\xa0").fill_null("")
        if has(texts, r"^'|[^\x00-\x7f]").any():
            texts = pa.array([unicodedata.normalize("NFC", unshield(text)) for text in texts.to_pylist()], pa.string())
        texts = pa.concat_arrays([texts, pa.array([""])])  # for the code -1
        used = np.zeros(len(texts), bool)
        used[codes] = True
        names = texts.filter(used).unique().sort()
        position = pc.index_in(texts, names).fill_null(-1).to_numpy().astype(np.min_scalar_type(-len(texts)))
        return pd.Categorical.from_codes(position[codes], pd.Index(names.to_pandas(), dtype="str"), validate=False)

    def categories(self, missing: tuple[str, ...]) -> pd.Categorical:
        """Labels, with the spellings of "no reading" as blanks."""
        blanks = MISSING | {text.strip().lower() for text in missing}
        names = self.labels.categories
        return self.labels.remove_categories(names[names.str.lower().isin(blanks)])

    def numbers(
        self, comma: bool = False, missing: tuple[str, ...] = (), unit: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cells as floats, and the rows that hold neither a number nor a blank.

        `comma` settles `1,234`. Numbers with a unit are converted to `unit`, by default the column's own.
        """
        values, unread = self._plain_numbers(comma), np.zeros(0, np.int64)
        if values is None:
            codes, distinct = distinct_of(self.cells)
            values, bad = _spelled_numbers(as_text(distinct), comma, missing, unit or self.unit)
            values, unread = np.append(values, np.nan)[codes], np.flatnonzero(np.append(bad, False)[codes])
        blank = np.isinf(values)
        if missing:
            blank |= np.isin(values, _spelled_numbers(pa.array(missing, pa.string()), comma, (), "")[0])
        return np.where(blank, np.nan, values) if blank.any() else values, unread

    def _plain_numbers(self, comma: bool) -> np.ndarray | None:
        if pa.types.is_duration(self.cells.type):
            return self.cells.to_numpy() / np.timedelta64(1, "s")
        if self.is_text and (comma or not pa.types.is_string(self.cells.type)):
            return None
        try:
            self.cells[:100].cast(pa.float64(), safe=False)  # a failing cast of all cells is slow
            return self.cells.cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowInvalid:
            return None


def take_rows(cells: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    """Ascending rows, chunk by chunk: Arrow's own `take` would first copy the whole column."""
    starts = np.cumsum([0, *map(len, cells.chunks)])
    parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    taken = [chunk.take(part - start) for chunk, part, start in zip(cells.chunks, parts, starts, strict=False)]
    return pa.chunked_array([pa.concat_arrays(taken)] if taken else [], cells.type)


def _spelled_numbers(
    texts: pa.Array, comma: bool, missing: tuple[str, ...], unit: str
) -> tuple[np.ndarray, np.ndarray]:
    tidy = tidied(texts)
    blanks = pa.array(sorted(NO_NUMBER | {text.strip().lower() for text in missing}))
    blank = pc.is_in(tidy, blanks).to_numpy(zero_copy_only=False, writable=True)
    plain = has(tidy, r"^[-+]?\d+$" if comma else NUMBER)
    values = pc.if_else(plain, tidy, None).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    rest = ~plain & ~blank
    if rest.any():
        blank[rest] = has(tidy.filter(rest), NO_FIGURE)
        numbers, suffixes = split_units(texts.filter(rest))
        codes, distinct = distinct_of(suffixes)
        values[rest] = _marked_numbers(bare_numbers(numbers), comma) * unit_factors(distinct.to_pylist(), unit)[codes]
    return np.where(blank, np.nan, values), np.isnan(values) & ~blank


def _marked_numbers(texts: pa.Array, comma: bool) -> np.ndarray:
    """Numbers with decimal and thousands marks, and flags such as `yes`."""
    flag = pc.index_in(texts, pa.array(FLAGS))
    commas = ~mark_evidence(texts, ".", ",") if comma else mark_evidence(texts, ",", ".")
    with_points = pc.replace_substring(pc.replace_substring(texts, ".", " "), ",", ".")
    texts = pc.if_else(commas, with_points, pc.replace_substring(texts, ",", " "))
    grouped = has(texts, r"^[-+]?\d{1,3}([ ']\d{2,3})*[ ']\d{3}(\.\d*)?$")
    texts = pc.if_else(grouped, pc.replace_substring_regex(texts, "[ ']", ""), texts)
    texts = pc.if_else(has(texts, NUMBER), texts, pa.array(FLAGS.values()).take(flag))
    return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
