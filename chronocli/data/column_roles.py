"""What each column that is no time, id or target is to a model."""

import re

import numpy as np
import pandas as pd

from chronocli.data.cells import Column, take_rows
from chronocli.data.names import UNNAMED, is_id_name, is_time_name, part_named, words_of
from chronocli.data.repeats import joint_codes
from chronocli.data.time_columns import probe
from chronocli.data.units import DAY, HOUR, MINUTE, SECOND

ROWS_SEEN = 5000
MOST_CATEGORIES = 1000
COUNTER_WORDS = {"row", "rownum", "index", "idx", "instant", "no", "nr", "n", "seq", "line", "record", "rowid"}
DAY_OR_MONTH = re.compile(r"(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q\d)", re.I)


def is_text(column: Column, comma: bool, missing: tuple[str, ...]) -> bool:
    """A column of numbers may have a few stray words in it."""
    numbers, unread = column.sample.numbers(comma, missing)
    return len(unread) > max(
        0.1 * (len(unread) + np.isfinite(numbers).sum()), 1 if np.isfinite(numbers).sum() > 3 else 0
    )


class Calendar:
    """The parts of the time in some rows, to tell which columns only repeat one."""

    def __init__(self, clock: np.ndarray, rows: np.ndarray) -> None:
        if len(rows) > ROWS_SEEN:
            rows = rows[np.unique(np.random.default_rng(0).integers(len(rows), size=ROWS_SEEN))]
        self.rows, self.clock = rows, clock[rows]
        stamps = pd.DatetimeIndex(self.clock.view("M8[us]"))
        parts = {
            **{"hour": self.clock % DAY // HOUR, "weekday": stamps.day_of_week, "weekend": stamps.day_of_week >= 5},
            **{"time of day": self.clock % DAY // SECOND, "minute": self.clock % HOUR // MINUTE, "day": stamps.day},
            **{
                "month": stamps.month,
                "quarter": stamps.quarter,
                "year": stamps.year,
                "day of year": stamps.day_of_year,
            },
            "week": stamps.isocalendar().week,
        }
        self.parts = {part: np.asarray(values, np.int64) for part, values in parts.items()}
        self.codes = {part: pd.factorize(values)[0] for part, values in self.parts.items()}

    def part_in(self, column: Column, comma: bool) -> str | None:
        some = Column(column.name, take_rows(column.cells, self.rows))
        numbers, unread = some.numbers(comma)
        if not len(unread) and (np.nan_to_num(numbers) % 1).any():
            return None
        codes = pd.factorize(some.labels.codes if len(unread) else numbers, use_na_sentinel=False)[0]
        count = codes.max() + 1
        named = (
            part_named(column.name)
            or is_time_name(column.name)
            or {"weekday", "weekend", "dow"} & set(words_of(column.name))
        )
        spelled = len(unread) and all(DAY_OR_MONTH.match(name) for name in some.labels.categories)
        for part, own in self.codes.items():
            if count < 2 or abs(count - own.max() - 1) > 0.1 * count:
                continue
            if (named or count > 4) and np.mean(
                np.isin(numbers - self.parts[part], (-1, 0, 1))
                & (numbers - self.parts[part] == np.median(numbers - self.parts[part]))
            ) > 0.95:
                return part
            if (
                (named or spelled)
                and count <= len(codes) / 3
                and joint_codes([codes, own], len(codes)).max() < 1.02 * count
            ):
                return part
        return None


def reason_to_leave_out(column: Column, text: bool, comma: bool, calendar: Calendar | None) -> str | None:
    """Judged from the column alone, before the series are known."""
    cells = column.sample.cells
    if not len(cells) or (not text and np.isnan(column.sample.numbers(comma)[0]).all()):
        return "empty"
    if not text and _counts_rows(column):
        return "row number"
    if calendar and (text or is_time_name(column.name)) and not is_id_name(column.name):
        stamp = probe(column, comma)
        if (
            stamp
            and (stamp.distinct > 1 or is_time_name(column.name))
            and (text or stamp.spelling not in ("year", "serial") or "date" in words_of(column.name))
        ):
            return "a second time"
    if calendar and (part := calendar.part_in(column, comma)):
        return f"the {part}, which the time gives"
    return None


def _counts_rows(column: Column) -> bool:
    numbers = Column(column.name, column.cells[:ROWS_SEEN]).numbers()[0]
    steps = np.diff(numbers[~np.isnan(numbers)])
    if len(steps) < 4 or (steps % 1).any():
        return False
    named = (
        UNNAMED.match(column.name)
        or is_id_name(column.name)
        or COUNTER_WORDS & set(words_of(column.name))
        or column.name == "#"
    )
    return bool(
        (np.mean(np.abs(steps) == 1) > 0.9 and abs(steps.clip(-1, 1).mean()) > 0.8) or (named and (steps > 0).all())
    )


def is_free_text(column: Column) -> bool:
    labels = column.sample.labels
    count = len(labels.categories)
    wordy = np.mean(labels.categories.str.count(" ")) >= 5
    return count > MOST_CATEGORIES or (count > 12 and (count > len(labels) / 2 or bool(wordy)))


def is_constant(values: np.ndarray, series: np.ndarray) -> bool:
    """Whether each series has a single value. Blank counts as a value."""
    one = np.zeros(series.max(initial=0) + 1, values.dtype)
    one[series] = values
    return np.array_equal(one[series], values, equal_nan=values.dtype.kind == "f")
