"""A table's times and columns under one set of choices, each worked out once."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from chronocli.errors import DataError, warn
from chronocli.reading.dates import NO_TIME
from chronocli.reading.table import Table
from chronocli.reading.times import Times, place_times, read_times
from chronocli.series.aggregate import joint_codes
from chronocli.series.clock import is_holiday
from chronocli.series.schema import HOLIDAY, Schema
from chronocli.text import counted, listed, most_like

MOST_UNREAD = 0.2  # the share of a column's cells that may be left out as unreadable


class Sheet:
    """`schema` may grow while it is being chosen, but its times must be settled before `times` is used."""

    def __init__(self, table: Table, schema: Schema) -> None:
        self.table, self.schema = table, schema
        self._numbers: dict[str, np.ndarray] = {}
        self._series: dict[tuple[str, ...], tuple[np.ndarray, pd.DataFrame]] = {}

    def need(self, name: str, role: str) -> str:
        """The table's spelling of a column that the schema names."""
        if (found := self.table.find(name)) is None:
            names = self.table.columns
            hint = "".join(f" If {close} is that column, rename it." for close in most_like(name, names))
            raise DataError(f"{self.table.name} lacks the {role} column {name}; it has {listed(names)}.{hint}")
        return found

    @cached_property
    def written_times(self) -> Times:
        """From the columns of the schema, or else from one that holds times as `predict` writes them."""
        layout, written = self.schema.time, self.table.find(self.schema.time_name)
        if written is not None and any(self.table.find(name) is None for name in layout.columns):
            layout = replace(
                layout, columns=(written,), parts=("stamp",), spelling="iso" if self.schema.calendar else "number"
            )
        layout = replace(layout, columns=tuple(self.need(name, "time") for name in layout.columns))
        return read_times(self.table, layout, self.schema.settings.date_order, self.schema.decimal_comma)

    @cached_property
    def times(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's instant and local clock, or NO_TIME."""
        return place_times(self.written_times, self.schema.time, self.schema.settings.timezone)

    @cached_property
    def untimed(self) -> np.ndarray:
        """The rows that hold something, but no time."""
        rows = np.flatnonzero(self.times[0] == NO_TIME)
        return rows[self.table.holds_anything(rows)] if len(rows) else rows

    def describe_untimed(self) -> str:
        names = [
            found for name in (*self.schema.time.columns, self.schema.time_name) if (found := self.table.find(name))
        ]
        names, row = list(dict.fromkeys(names)), int(self.untimed[0])
        cells = " ".join(self.table.quote(name, row) for name in names)
        return f"{self.table.where(row)}: {cells} in {listed(names)} is no time"

    def numbers(self, name: str) -> np.ndarray:
        """Stray words become blanks, with a warning. The schema's sentinel is still there."""
        if name not in self._numbers:
            unit = next((unit for own, unit in self.schema.units.items() if self.table.find(own) == name), None)
            values, unread = self.table[name].numbers(self.schema.decimal_comma, self.schema.settings.missing, unit)
            unread = unread[self.times[0][unread] != NO_TIME]
            if len(unread):
                row = int(unread[0])
                fault = f"{self.table.where(row)}: {self.table.quote(name, row)} in {name} is no number"
                if not np.isfinite(values).any() and len(unread) > 1:
                    raise DataError(f"{fault}, nor is any other cell. Name a column of numbers, or pass --missing.")
                if len(unread) > MOST_UNREAD * (len(unread) + np.isfinite(values).sum()):
                    raise DataError(
                        f"{fault}, as in {counted(len(unread), 'row')}; if it means no reading, pass --missing."
                    )
                warn(f"{fault}; {counted(len(unread), 'such cell')} taken as blank.")
            self._numbers[name] = values
        return self._numbers[name]

    def values(self, name: str, text: bool = False) -> np.ndarray | pd.Categorical:
        """A column that the schema names, without its sentinel. All blank if the table lacks it."""
        found = self.table.find(name)
        if name == HOLIDAY and self.schema.settings.holidays:
            timed = self.times[1] != NO_TIME
            return (
                is_holiday(np.where(timed, self.times[1], self.times[1].max(initial=0)), self.schema.settings.holidays)
                * 1.0
            )
        if found is None:
            blank = np.full(len(self.table), -1, np.int8)
            return pd.Categorical.from_codes(blank, pd.Index([], dtype="str")) if text else blank * np.nan
        if text:
            return self.table[found].categories(self.schema.settings.missing)
        values = self.numbers(found)
        return (
            np.where(values == self.schema.sentinels[name], np.nan, values) if name in self.schema.sentinels else values
        )

    def blank(self, name: str, sentinel: float) -> int:
        """Takes a value out of a column, and tells how many cells held it."""
        found = self.need(name, "number")
        hits = self.numbers(found) == sentinel
        self._numbers[found] = np.where(hits, np.nan, self.numbers(found))
        return int(hits.sum())

    def target(self, name: str) -> np.ndarray:
        """Under --combine count, 1 for each cell that is not blank, or for each row if there is no such column."""
        if self.schema.settings.combine != "count":
            return np.asarray(self.values(name))
        if self.table.find(name) is None:
            return np.ones(len(self.table))
        return np.where(pd.isna(self.values(name, text=True)), np.nan, 1.0)

    def series(self, ids: tuple[str, ...]) -> tuple[np.ndarray, pd.DataFrame]:
        """Each row's series, and the ids of each series, in order."""
        if ids not in self._series:
            labels = {name: self.table[self.need(name, "id")].labels for name in ids}
            codes = joint_codes([column.codes for column in labels.values()], len(self.table))
            row = np.zeros(int(codes.max(initial=-1 if ids else 0)) + 1, np.int64)
            row[codes] = np.arange(len(codes))
            keys = {name: column[row].astype("str") for name, column in labels.items()}
            self._series[ids] = codes, pd.DataFrame(keys, index=pd.RangeIndex(len(row)))
        return self._series[ids]
