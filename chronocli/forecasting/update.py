"""A stored history and new rows, united: what training on both would have stored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.errors import note, warn
from chronocli.forecasting.update_checks import checked
from chronocli.reading.access import readers_of
from chronocli.reading.formats.sources import Sources, as_list
from chronocli.reading.infer.ambiguity import check_last_period
from chronocli.reading.load import read_update
from chronocli.series.events import latest_events, unite_events, without_ids
from chronocli.series.merge import has_row_at, merge_readings, on_keys, readings_of, united_keys, with_side_columns
from chronocli.series.periods import (
    adds_up,
    at_period_starts,
    merged_by_period,
    period_clock,
    period_of,
    unfinished,
    usual_quiet,
    with_empty_periods,
)
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema
from chronocli.series.spacing import distinct
from chronocli.text import counted

LUCK = 8  # median deviations of the pause between events


def updated_history(
    history: Readings, schema: Schema, data: Sources, *, keep: str | None, replace_span: bool, force: bool
) -> tuple[Readings, Schema]:
    """The history itself if there are no new rows. The schema may gain a sentinel."""
    new, schema, name = read_update(data, schema, history, force)
    if len(new) and not force:
        new = checked(new, history, schema, name, keep=keep, replace_span=replace_span)
    if not len(new):
        note("No new rows.")
        return history, schema
    keys = united_keys(history, history.events or new, new)
    stored, new = on_keys(history, keys), on_keys(new, keys)
    events = on_keys(history.events or new.take(np.zeros(0, int)), keys)
    if replace_span and (span := _span_of(new, schema)):
        stored, events = _outside(span, stored, events, np.diff(new.offsets) > 0, schema)
    if schema.keeps_events:
        united, events = _with_events(stored, events, new, schema, name)
    else:
        united = merge_readings(stored, new, schema)
    united = with_side_columns(readings_of(united, np.diff(united.offsets) > 0), schema)
    if united.time.max() > history.time.max():
        check_last_period(united, schema, name)
    return replace(united, events=latest_events(events, schema) if schema.keeps_events else None), schema


def with_more_closures(history: Readings, schema: Schema, closed: Sources) -> tuple[Readings, Schema]:
    from chronocli.reading.side_files import with_closures  # late: other updates do without it

    schema = with_closures(schema, history, tuple(as_list(closed)))
    return with_side_columns(history, schema), replace(schema, readers=(*schema.readers, *readers_of(closed)))


def _span_of(new: Readings, schema: Schema) -> tuple[int, int] | None:
    """The first and last clock of the readings, out to the edge of a period if no more events would be due in it."""
    clock = new.clock[~np.isnan(new.value)]
    if not len(clock):
        return None
    first, last = clock.min(), clock.max()
    if not schema.settings.per:
        return first, last
    span, (opening, closing) = period_of(schema), schema.time.quiet
    start, end = span.floor(first), span.add(span.floor(last))
    return start if first - start <= opening else first, end - 1 if end - last <= closing else last


def _outside(
    span: tuple[int, int], stored: Readings, events: Readings, series: np.ndarray, schema: Schema
) -> tuple[Readings, Readings]:
    """Without the rows and the events of these series that lie wholly inside the span."""
    ends = period_of(schema).add(stored.clock) - 1 if schema.settings.per else stored.clock
    inside = series[stored.series] & (stored.clock >= span[0]) & (ends <= span[1])
    dropped = series[events.series] & (events.clock >= span[0]) & (events.clock <= span[1])
    return stored.take(~inside), events.take(~dropped)


def _with_events(
    stored: Readings, events: Readings, new: Readings, schema: Schema, name: str
) -> tuple[Readings, Readings]:
    """The periods and the events, after the periods of the new rows' series are merged again."""
    new = new.take(~_in_part_of_total(stored, events, new, schema, name))
    if not len(new):
        return stored, events
    events, repeats = unite_events(events, new)
    if repeats.any():
        note(f"{name}: {counted(int(repeats.sum()), 'row')} had been stored before, and counted once.")
    sent = np.diff(new.offsets) > 0
    own = events.take(sent[events.series])
    periods = merge_readings(stored, merged_by_period(without_ids(own), schema, stored), schema)
    if not schema.settings.per:
        return periods, events
    if adds_up(schema):
        periods = with_empty_periods(periods, schema, _covered(stored, own, new, schema), sent)
    finished = own.clock[has_row_at(stored, at_period_starts(own, schema, stored))]
    opening, closing = np.maximum(schema.time.quiet, usual_quiet(finished, period_of(schema)))
    if not sent.all() and len(pauses := np.diff(distinct(own.clock))):  # fewer series leave more to luck
        closing += int(LUCK * np.median(np.abs(pauses - np.median(pauses))))
    late, early = unfinished(periods, schema, (opening, closing), events.clock, own.clock)
    waiting = (
        (late | early & (schema.settings.last_period != "keep")) & sent[periods.series] & ~has_row_at(stored, periods)
    )
    if waiting.any():
        start = schema.clock(periods).text(periods.time[waiting].max())
        note(f"The period from {start} is unfinished; its rows are kept until the rest come.")
    return periods.take(~waiting), events


def _covered(stored: Readings, events: Readings, new: Readings, schema: Schema) -> np.ndarray:
    """The first and last clock of each stretch in which the new rows hold every event. Late rows cover no more."""
    has_events = has_row_at(at_period_starts(events, schema, stored), stored)
    totals = stored.clock[(np.diff(new.offsets) > 0)[stored.series] & (stored.value != 0) & ~has_events]
    clock = np.append(events.clock, period_of(schema).add(totals) - 1)
    order = np.argsort(clock, kind="stable")
    held = np.append(has_row_at(new, events), np.zeros(len(totals), bool))[order]
    edges = np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2)
    edges[:, 1] -= 1
    return clock[order][edges]


def _in_part_of_total(stored: Readings, events: Readings, new: Readings, schema: Schema, name: str) -> np.ndarray:
    """The new events that cannot be used: their period is stored without its events, and they are not all of it."""
    moved = at_period_starts(new, schema, stored)
    closed = has_row_at(stored, moved) & ~has_row_at(at_period_starts(events, schema, stored), moved)
    if not schema.settings.per or not closed.any():
        return np.zeros(len(new), bool)
    span, (opening, closing) = period_of(schema), schema.time.quiet
    times = pd.Series(np.sort(new.clock))
    starts = period_clock(times.to_numpy(), schema)
    first, last = (times.groupby(starts).agg(end)[moved.clock].to_numpy() for end in ("min", "max"))
    pause = times.groupby(starts).diff().groupby(starts).max()[moved.clock].to_numpy()
    late, early = first - moved.clock > opening, span.add(moved.clock) - last > closing
    whole = ~late & ~early & (pause > 0) & (pause <= opening + closing)
    rows = pd.Series(new.value).groupby([moved.series, moved.time])
    total = stored.value[stored.row_after(moved.series, moved.time) - 1]
    if adds_up(schema):
        ample = 2 * rows.transform("sum").abs().to_numpy() >= np.abs(total)
    else:
        count = rows.transform("size")
        ample = (2 * count >= count.groupby(moved.series).transform("max")).to_numpy()
    whole |= ample & ~(late & (moved.clock == starts[0])) & ~(early & (moved.clock == starts[-1]))
    part = closed & ~whole & ~np.isnan(total) & ~(adds_up(schema) & (total == 0))
    if part.any():
        start = schema.clock(new).text(moved.time[part].min())
        warn(
            f"{name}: left out {counted(int(part.sum()), 'row')}, from {start} on, "
            "as the model holds only the totals of their periods. Send those periods whole, or train again."
        )
    return part
