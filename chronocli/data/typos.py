"""Warnings about slips of the hand that would change a forecast unnoticed."""

import numpy as np

from chronocli.data.readings import Readings
from chronocli.data.schema import Schema
from chronocli.data.spacing import NEVER
from chronocli.data.table import Table
from chronocli.data.units import DAY
from chronocli.errors import warn


def check_last_time(readings: Readings, schema: Schema, table: Table, row: np.ndarray) -> None:
    """Forecasts start from the latest reading, so a mistyped year there would move them all."""
    read = ~np.isnan(readings.value)
    last = int(np.argmax(np.where(read, readings.time, NEVER)))
    read[last] = False
    if read.sum() >= 10:
        first, before = readings.time.min(), readings.time.max(where=read, initial=NEVER)
        if readings.time[last] - before > max(before - first, 300 * DAY):
            late, usual = schema.clock(readings).texts(np.array([readings.time[last], before]))
            warn(f"{table.where(int(row[last]))}: forecasts start from {late}, but all other readings end by {usual}.")


def check_id_spellings(readings: Readings) -> None:
    """Ids such as `North` and `north.` stay apart. If they never share a time, they are likely one series."""
    if not readings.keys.shape[1]:
        return
    plain = readings.keys.apply(lambda ids: ids.str.normalize("NFKC").str.lower().str.rstrip("."))
    for later in np.flatnonzero(plain.duplicated())[:20]:
        pair = [int(np.argmax((plain == plain.iloc[later]).all(axis=1))), later]
        times = [readings.time[slice(*readings.offsets[each : each + 2])] for each in pair]
        if not np.isin(times[0], times[1]).any():
            one, other = (" / ".join(readings.keys.iloc[each])[:60] for each in pair)
            warn(f"{one!r} and {other!r} are taken as two series; if they are one, spell them alike.")
            return
