"""The events behind merged rows. A model keeps the latest, so that an update can add to a period or repeat part of it.

A period has either all of its events or none.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from chronocli.series import limits
from chronocli.series.merge import Rows, insert, match_keys, rows_at
from chronocli.series.periods import period_clock
from chronocli.series.readings import Readings
from chronocli.series.schema import EVENT_ID, Schema


def latest_events(events: Readings, schema: Schema) -> Readings:
    """Those of the latest periods, as far as there is room. The last period has ten times the room."""
    most = limits.EVENT_CELLS // (3 + events.columns.shape[1])
    if len(events) <= most:
        return events
    period = period_clock(events.clock, schema)
    kept = period > np.partition(period, -most - 1)[-most - 1]
    if not kept.any() and (last := period == period.max()).sum() <= 10 * most:
        kept = last
    return events.take(kept)


def events_after_cut(events: Readings, whole: Readings, cut: Readings) -> Readings:
    """Without those of the series and the early periods that `cut` lacks."""
    never = np.iinfo(np.int64).max

    def starts(readings: Readings) -> np.ndarray:
        first = readings.clock[readings.offsets[:-1].clip(max=len(readings) - 1)]
        return np.append(first, never)[match_keys(events.keys, readings.keys)]

    before, after = starts(whole), starts(cut)
    return events.take((before == after)[events.series] | (events.clock >= after[events.series]))


def unite_events(old: Readings, new: Readings) -> tuple[Readings, np.ndarray]:
    """Both, with each event once; and which of `new` were there already. The two must have the same keys.

    An event is known by its series, its time and its id, if it has one. Where several share those, the new ones
    take the place of the old if they look like the same set again: as many, or more that hold half of the old values.
    Otherwise those with an equal value count once, and the rest are added.
    """
    shared = rows_at(old, new.series, new.time)
    met = np.isin(np.arange(len(new)), rows_at(new, old.series[shared], old.time[shared]))
    stays, enters, repeats = np.ones(len(old), bool), np.ones(len(new), bool), np.zeros(len(new), bool)
    if len(shared):
        ids = [EVENT_ID] if _ids_agree(old, new) else []
        sides = [
            each.columns[ids].assign(series=each.series, time=each.time, value=each.value, new=each is new)[rows]
            for each, rows in ((old, np.isin(np.arange(len(old)), shared)), (new, met))
        ]
        both = pd.concat(sides, ignore_index=True)
        is_new, read = both["new"].to_numpy(), both["value"].notna().to_numpy()
        both["group"] = group = both.groupby(["series", "time", *ids], dropna=False).ngroup().to_numpy()
        both["turn"] = both.groupby(["group", "value", "new"], dropna=False).cumcount()
        twin = both.duplicated(["group", "value", "turn"], keep=False).to_numpy()
        had, has, equal = (np.bincount(group, read & side)[group] for side in (~is_new, is_new, is_new & twin))
        again = (has == had) | ((has > had) & (2 * equal >= had))
        stays[shared] = ~(twin | again & read)[~is_new]
        enters[met] = (read | twin | (had == 0))[is_new]  # a blank erases nothing
        repeats[met] = (twin | again & (had > 0))[is_new]
    new = new.take(enters)
    return insert(old.take(stays), Rows(new.series, new.time, new.clock, new.columns), new.value)[0], repeats


def _ids_agree(old: Readings, new: Readings) -> bool:
    """Numbers that start again in each export name other events each time, and so tell nothing."""
    if EVENT_ID not in old.columns or EVENT_ID not in new.columns:
        return False
    stored, given = (pd.DataFrame({"id": each.columns[EVENT_ID], "time": each.time}) for each in (old, new))
    seen = given[given["id"].isin(stored["id"])].drop_duplicates()
    return 2 * len(seen.merge(stored.drop_duplicates())) >= len(seen)


def without_ids(events: Readings) -> Readings:
    return replace(events, columns=events.columns.drop(columns=EVENT_ID, errors="ignore"))
