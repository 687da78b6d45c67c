"""New rows that would move, overwrite or erase a stored history: stray times, and the rows of another site."""

import numpy as np
import pandas as pd

from chronocli.errors import DataError, warn
from chronocli.reading.infer.checks import FAR, dated_rows, usual_pause
from chronocli.reading.infer.names import is_id_name
from chronocli.series.merge import latest_given, match_keys
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import distinct
from chronocli.series.spans import DAY, YEAR, add_months, parse_span
from chronocli.text import counted, listed

APART = 20 * DAY  # less than a mistyped month
MOST_STRAY = 0.25  # the share of a file's times
FORCE = "If the rows are right, pass --force."


def checked(
    new: Readings, history: Readings, schema: Schema, name: str, *, keep: str | None, replace_span: bool
) -> Readings:
    """Without stray rows. A file that is wrong as a whole is refused."""
    raw = history.events or history
    _check_site(new, raw, schema, name)
    times, stored = distinct(new.time[dated_rows(new, schema)]), distinct(history.time[~np.isnan(history.value)])
    if not len(times) or not len(stored):
        return new
    pause, span = usual_pause(stored), stored[-1] - stored[0]
    apart = max(3 * pause, min(APART, span) if schema.calendar else span // 4)
    far = max(apart, FAR if schema.calendar else span)
    text, few = schema.clock(history).text, max(MOST_STRAY * len(times), min(len(times) - 1, 1))

    later = np.append(stored[-1], times[times > stored[-1]])
    stray = np.zeros(0, np.int64)
    for at in np.flatnonzero(np.diff(later) > apart):
        before, after = later[at], later[at + 1 :]
        if len(after) <= few and (at or after[0] - before > far or len(after) == 1):
            stray = after
            break
        jump = f"{name} goes on at {text(after[0])}, long after the reading of {text(before)}"
        kept = None if keep is None else parse_span(keep, "--keep")
        if after[0] - before > far or (kept and kept.unit and after[-1] - before >= kept.length()):
            raise DataError(f"{jump}. {FORCE}")
        warn(f"{jump}.")

    times = times[: len(times) - len(stray)]
    breaks = np.flatnonzero(np.diff(times) > apart) + 1
    if len(breaks := breaks[breaks <= few]):
        early, body = times[: breaks[-1]], times[breaks[-1] :]
        mistyped = (early < stored[0] - apart) | replace_span
        if schema.calendar:  # in the year of the others, it would fill a hole among them
            years = np.round((body[0] - early) / YEAR).astype(np.int64)
            moved, step = add_months(early, 12 * years), np.median(np.diff(body)) if len(body) > 1 else pause
            mistyped |= (years > 0) & (moved >= body[0] - step) & (moved <= body[-1] + step) & ~np.isin(moved, body)
        stray = np.append(early[mistyped], stray)
    if (rows := np.isin(new.time, stray)).any():
        count = counted(int(rows.sum()), "row")
        warn(
            f"{name}: left out {count} far from the others in time, at {listed(map(text, stray.tolist()), 3)}. {FORCE}"
        )
    return new.take(~rows)


def _check_site(new: Readings, stored: Readings, schema: Schema, name: str) -> None:
    """A column such as `site` is no id while it has one value, so rows with another would be mixed in."""
    series = match_keys(new.keys, stored.keys)[new.series]
    rows = np.flatnonzero((series >= 0) & ~np.isnan(new.value))
    series, value = series[rows], new.value[rows]
    for column in schema.roles.constant:
        if not (is_id_name(column) or column in schema.texts):
            continue
        source = latest_given(stored, column, series, stored.offsets[series + 1])
        was = stored.columns[column].array.take(source, allow_fill=True).astype(object)
        now = new.columns[column].array.take(rows).astype(object)
        other = np.flatnonzero(~pd.isna(was) & ~pd.isna(now) & np.asarray(was != now))
        if not len(other):
            continue
        row = stored.row_after(series[other], new.time[rows[other]]) - 1
        overlaps = stored.time[row] >= new.time[rows[other]] if not schema.keeps_events else row < source[other]
        clashes = overlaps & (stored.value[row] != value[other])
        usual = stored.value[np.isin(stored.series, series[other])]
        unlike = not np.nanmin(usual) <= np.median(value[other]) <= np.nanmax(usual)
        if (is_id_name(column) and not schema.ids) or unlike or 2 * clashes.sum() > max(overlaps.sum(), 1):
            raise DataError(
                f"{name} has {listed([f'{column} {now[other[0]]}'])}, but the stored series has "
                f"{listed([str(was[other[0]])])}. To keep both, train with --id {listed([column])}. {FORCE}"
            )
