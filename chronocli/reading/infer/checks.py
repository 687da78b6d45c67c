"""Signs that a file does not say what it means: far-off times, swapped days and months, and ids spelled two ways."""

import numpy as np

from chronocli.errors import DataError, warn
from chronocli.reading.dates import NO_TIME
from chronocli.reading.infer.names import words_of
from chronocli.reading.sheet import Sheet
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import distinct
from chronocli.series.spans import DAY, month_of, month_start
from chronocli.text import counted

FAR = 300 * DAY  # less than a mistyped year
EVENT_WORDS = {"id", "uuid", "no", "nr", "number", "ref", "order", "invoice", "receipt", "ticket", "transaction"}
MOST_STRAYS = 10  # distinct times, and at most one in twenty


def usual_pause(times: np.ndarray) -> int:
    """The longest between ascending times that is not the only one so long, as an outage is."""
    pauses = np.diff(times)
    return int(np.partition(pauses, -2)[-2] if len(pauses) > 2 else pauses.max(initial=0))


def dated_rows(readings: Readings, schema: Schema) -> np.ndarray:
    """The rows that say how far the data reaches. A blank row is one to come, unless it is an event."""
    return ~np.isnan(readings.value) | bool(schema.settings.per)


def stray_rows(readings: Readings, source: np.ndarray, sheet: Sheet) -> np.ndarray | None:
    """A mask of the few readings long after all others, from which forecasts would start; with --per, also before."""
    schema, read = sheet.schema, dated_rows(readings, sheet.schema)
    if not schema.calendar or not len(readings) or np.ptp(readings.time) < FAR:
        return None
    times = distinct(readings.time if read.all() else readings.time[read])
    if len(times) <= MOST_STRAYS:
        return None
    few = int(np.clip(len(times) // 20, 1, MOST_STRAYS))
    far = max(FAR, 5 * usual_pause(times[few:-few]))
    head, tail = times[: few + 1], times[-few - 1 :]
    first = head[1:][np.diff(head) > far].max(initial=times[0]) if schema.settings.per else times[0]
    last = tail[:-1][np.diff(tail) > far].min(initial=times[-1])
    stray = read & ((readings.time < first) | (readings.time > last))
    if not stray.any():
        return None
    row = int(np.argmax(stray))
    at, start, end = schema.clock(readings).texts(np.array([readings.time[row], first, last]))
    warn(
        f"{sheet.table.where(int(source[row]))}: {at} is far from the other times, {start} to {end}; "
        f"left out {counted(int(stray.sum()), 'such row')}."
    )
    return stray


def check_date_order(sheet: Sheet, history: Readings) -> None:
    """Refuses dates that follow on from the history only with their days and months swapped."""
    written = sheet.written_times
    if written.spelling not in ("dmy", "mdy"):
        return
    clock = distinct(written.clock[written.clock != NO_TIME])
    month = month_of(clock)
    day, within = np.divmod(clock - month_start(month), DAY)
    if not len(clock) or day.max() >= 12:
        return
    swapped = month_start(month // 12 * 12 + day) + month % 12 * DAY + within
    stored = distinct(history.clock[~np.isnan(history.value)])
    as_read, as_swapped = (np.diff(distinct(np.append(each, stored[-1:]))).max(initial=0) for each in (clock, swapped))
    if as_read > 3 * max(usual_pause(stored[-100:]), as_swapped, DAY):
        other, text = {"dmy": "month", "mdy": "day"}[written.spelling], sheet.schema.clock().text
        raise DataError(
            f"{sheet.table.name} seems to put the {other} first, unlike the stored history: it would be read as "
            f"{text(clock[0])} to {text(clock[-1])}. Write its dates as 2024-01-31. If that is right, pass --force."
        )


def find_event_id(sheet: Sheet) -> str | None:
    """Of the columns named like `order_id`, the one that tells most rows apart, if it tells many."""
    taken = {*sheet.schema.time.columns, *sheet.schema.ids, *sheet.schema.targets}
    shares = {
        name: len(column.sample.cells.unique()) / len(column.sample.cells)
        for name, column in sheet.table.columns.items()
        if name not in taken and set(words_of(name)[-1:]) & EVENT_WORDS
    }
    return max((name for name in shares if shares[name] > 0.2), key=shares.__getitem__, default=None)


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
