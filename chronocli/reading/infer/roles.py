"""What a column looks like: text, a row number, a part of the time, a measure."""

import re

import numpy as np
import pandas as pd

from chronocli.reading.cells import Column, take_rows
from chronocli.reading.infer.names import has_word, is_id_name, is_time_name, part_named
from chronocli.reading.infer.probe import probe
from chronocli.series.aggregate import joint_codes
from chronocli.series.schema import UNNAMED
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND

ROWS_SEEN = 5000
MOST_CATEGORIES = 1000
COUNTER_WORDS = "row rownum rowid index idx instant no nr n seq line record"
TARGET_WORDS = "y target value sales demand load count cnt qty quantity number occupancy used"
TARGET_WORDS += " units sold orders revenue amount volume visits consumption usage kwh"
DRIVER_WORDS = "promo promotion onpromotion promoted offer discount deal display flag holiday event is has price"
DAY_OR_MONTH = re.compile(r"(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q\d)", re.I)


def is_text(column: Column, missing: tuple[str, ...]) -> bool:
    """A column of numbers may have a few stray words in it."""
    numbers, unread = column.sample.numbers(missing=missing)
    read = int(np.isfinite(numbers).sum())
    return len(unread) > max(0.1 * (len(unread) + read), 1 if read > 3 else 0)


def word_among_measurements(column: Column, missing: tuple[str, ...]) -> str | None:
    """A cell that is no number, if most cells are numbers with a fraction. Categories seldom have one."""
    numbers, unread = column.sample.numbers(missing=missing)
    return column.sample.labels[unread[0]] if 0 < len(unread) < np.count_nonzero(np.nan_to_num(numbers) % 1) else None


def is_free_text(column: Column) -> bool:
    labels = column.sample.labels
    count, wordy = len(labels.categories), bool(np.mean(labels.categories.str.count(" ")) >= 5)
    return count > MOST_CATEGORIES or (count > 12 and (count > len(labels) / 2 or wordy))


def is_constant(column: np.ndarray | pd.Categorical, series: np.ndarray) -> bool:
    """Whether each series has a single value. Blank counts as a value."""
    values = column.codes if isinstance(column, pd.Categorical) else column
    one = np.zeros(series.max(initial=0) + 1, values.dtype)
    one[series] = values
    return np.array_equal(one[series], values, equal_nan=values.dtype.kind == "f")


def counts_rows(column: Column) -> bool:
    """Whether it steps by one from row to row, or only ever rises and is named as a counter."""
    numbers = Column(column.name, column.cells[:ROWS_SEEN]).numbers()[0]
    steps = np.diff(numbers[~np.isnan(numbers)])
    if len(steps) < 4 or (steps % 1).any():
        return False
    named = UNNAMED.match(column.name) or is_id_name(column.name) or has_word(column.name, COUNTER_WORDS)
    return bool(max(np.mean(steps == 1), np.mean(steps == -1)) > 0.9 or (named and (steps > 0).all()))


def is_measure(column: Column) -> bool:
    """Not an id, a row number, or what drives the readings, such as a promotion."""
    return not (is_id_name(column.name) or counts_rows(column) or has_word(column.name, DRIVER_WORDS))


def likely_target(numeric: list[Column]) -> str:
    """The column that looks most like what is measured; of equals, the last."""

    def rank(column: Column) -> tuple[bool, ...]:
        varied, named = len(column.sample.cells.unique()) > 2, has_word(column.name, TARGET_WORDS)
        measure = is_measure(column) and (varied or named)
        return measure, varied, not is_id_name(column.name), not counts_rows(column), named

    return max(reversed(numeric), key=rank).name


class Calendar:
    """The parts of the time in some rows, to tell which columns only repeat one."""

    def __init__(self, clock: np.ndarray, rows: np.ndarray, comma: bool) -> None:
        if len(rows) > ROWS_SEEN:
            rows = rows[np.unique(np.random.default_rng(0).integers(len(rows), size=ROWS_SEEN))]
        self.rows, self.comma, clock = rows, comma, clock[rows]
        stamps = pd.DatetimeIndex(clock.view("M8[us]"))
        parts = {
            "hour": clock % DAY // HOUR,
            "weekday": stamps.day_of_week,
            "weekend": stamps.day_of_week >= 5,
            "time of day": clock % DAY // SECOND,
            "minute": clock % HOUR // MINUTE,
            "day": stamps.day,
            "month": stamps.month,
            "quarter": stamps.quarter,
            "year": stamps.year,
            "day of year": stamps.day_of_year,
            "week": stamps.isocalendar().week,
        }
        self.parts = {part: np.asarray(values, np.int64) for part, values in parts.items()}
        self.codes = {part: pd.factorize(values)[0] for part, values in self.parts.items()}

    def repeated_by(self, column: Column) -> str | None:
        """Why the column says nothing that the time does not, if so."""
        hinted = is_time_name(column.name)
        stamp = probe(column, self.comma) if (hinted or column.holds_words) and not is_id_name(column.name) else None
        if stamp and stamp.spelling != "year" and (hinted or stamp.distinct > 1):
            return "a second time"
        part = self._part_in(Column(column.name, take_rows(column.cells, self.rows)))
        return part and f"the {part}, which the time gives"

    def _part_in(self, column: Column) -> str | None:
        numbers, unread = column.numbers(self.comma)
        if not len(unread) and (np.nan_to_num(numbers) % 1).any():
            return None
        codes = pd.factorize(column.labels.codes if len(unread) else numbers, use_na_sentinel=False)[0]
        count = codes.max() + 1
        hinted = part_named(column.name) or is_time_name(column.name) or has_word(column.name, "weekday weekend dow")
        hinted = hinted or (len(unread) > 0 and all(map(DAY_OR_MONTH.match, column.labels.categories)))
        for part, own in self.codes.items():
            if count < 2 or abs(count - own.max() - 1) > 0.1 * count:
                continue
            shift = numbers - self.parts[part]  # a count may start at 0 or at 1
            if (hinted or count > 4) and max(np.mean(shift == each) for each in (-1, 0, 1)) > 0.95:
                return part
            if hinted and count <= len(codes) / 3 and joint_codes([codes, own], len(codes)).max() < 1.02 * count:
                return part
        return None
