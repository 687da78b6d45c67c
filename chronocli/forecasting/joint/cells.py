"""Which asked rows add up to which row of an answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.errors import UsageError, note, warn
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.joint.traits import leads
from chronocli.schedule.future_times import usual_times
from chronocli.scoring.totals import descriptions, slot_times
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import TARGET, Schema
from chronocli.series.spacing import group_quantile, ranges, usual_spacing
from chronocli.series.spans import HOUR, Span, parse_span
from chronocli.text import folded, listed, suggestion


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell is one group of series at one time or period. Its value is `already` plus its rows' weighted values."""

    keys: pd.DataFrame  # a row for each group
    summed_by: tuple[str, ...] | None  # the columns that make the groups; None if each series is its own
    rows: pd.DataFrame  # by series and time: query, row, series, group, origin, slot, lead, cell, weight
    table: pd.DataFrame  # a row for each cell, by group and time: group, time, origin, already

    def add_up(self, values: np.ndarray) -> np.ndarray:
        """The weighted sum in each cell of a value for each row."""
        return np.bincount(self.rows["cell"], self.rows["weight"] * values, len(self.table))


def find_cells(readings: Readings, queries: Queries, settings: JointSettings, schema: Schema) -> Cells:
    summed_by, keys, group_of = _groups(readings, settings.sum_by)
    spacing = usual_spacing(readings)
    rows = _asked_rows(readings, queries, group_of, spacing)
    rows["slot"] = _slots(rows, spacing) if settings.sum_by else rows["time"]
    rows["period"], read = rows["slot"], rows.iloc[:0].assign(period=0, value=0.0)
    if settings.total is not None:
        _warn_of_other_spacing(rows, spacing)
    if settings.period is not None and not settings.over_horizon:
        flag = "--average" if settings.total is None else "--total"
        rows, read = _by_period(rows, readings, parse_span(settings.period, flag), schema, spacing)
        if rows.empty:
            raise UsageError(f"{flag} {settings.period}: the forecast covers no whole period. Give a longer --horizon.")
    elif settings.over_horizon and not settings.when:
        rows["period"] = rows.groupby("group")["slot"].transform("min")

    cells = rows.groupby(["group", "period"])
    rows["cell"], table = cells.ngroup(), cells["origin"].max().reset_index()
    read = read[["series", "group", "period", "value"]].merge(table[["group", "period"]].reset_index(names="cell"))
    parts = pd.concat([rows[["series", "cell"]], read[["series", "cell"]]])
    count = parts.groupby(["series", "cell"])["cell"].transform("size").to_numpy()
    weight = 1 / count if settings.total is None else np.ones(len(parts))
    rows["weight"] = weight[: len(rows)]
    table["already"] = np.bincount(read["cell"], weight[len(rows) :] * read["value"], len(table)).astype(float)
    return Cells(keys, summed_by, rows.reset_index(drop=True), table.rename(columns={"period": "time"}))


def _groups(readings: Readings, sum_by: tuple[str, ...]) -> tuple[tuple[str, ...] | None, pd.DataFrame, np.ndarray]:
    """The columns that make the groups, each group's key, and each series' group."""
    if not sum_by:
        return None, readings.keys, np.arange(readings.series_count)
    table = descriptions(readings)
    spelling = {folded(name): name for name in table}
    (level,) = sum_by
    parts = [level] if folded(level) in spelling else level.split(",")
    names = [spelling.get(folded(part), part.strip()) for part in parts]
    if names == ["all"] and "all" not in table:
        return (), pd.DataFrame(index=[0]), np.zeros(readings.series_count, dtype=int)
    if unknown := [name for name in names if name not in table]:
        choices = ["all", *table]
        raise UsageError(
            f"--sum-by {unknown[0]}: no such column has one value in each series. Choose from: {listed(choices)}."
            + suggestion(unknown[0], choices)
        )
    # Within an id, two targets are two quantities. In a wide file they are the items to be summed.
    if TARGET in readings.keys and readings.keys.shape[1] > 1:
        names.append(TARGET)
    names = list(dict.fromkeys(names))
    groups = table.groupby(names, dropna=False, observed=True)
    group_of = groups.ngroup().to_numpy()
    keys = table[names].take(np.unique(group_of, return_index=True)[1]).reset_index(drop=True)
    return tuple(names), keys, group_of


def _asked_rows(readings: Readings, queries: Queries, group_of: np.ndarray, spacing: np.ndarray) -> pd.DataFrame:
    order = np.argsort(queries.row, kind="stable")
    row, origin = queries.row[order], queries.origin[order]
    series = readings.series[row]
    first_origin = pd.Series(origin).groupby(series).transform("min").to_numpy()
    columns = {"query": order, "row": row, "series": series, "group": group_of[series], "origin": origin}
    lead = leads(readings, Queries(row, first_origin), spacing)
    return pd.DataFrame(columns | {"time": readings.time[row], "clock": readings.clock[row], "lead": lead})


def _asked_spacing(rows: pd.DataFrame, count: int) -> np.ndarray:
    """The median step between each series' asked rows, or 0 if it has one or none."""
    series = rows["series"].to_numpy()
    within = series[1:] == series[:-1]
    return group_quantile(series[1:][within], np.diff(rows["time"])[within], count)


def _slots(rows: pd.DataFrame, spacing: np.ndarray) -> np.ndarray:
    asked = _asked_spacing(rows, len(spacing))
    spacing = np.where(asked > 0, asked, spacing)
    series, time, clock = (rows[name].to_numpy() for name in ("series", "time", "clock"))
    slot = time.copy()
    for at in rows.groupby("group").indices.values():
        slot[at] = slot_times(series[at], time[at], clock[at], int(spacing[series[at]].max()))
    return slot


def _warn_of_other_spacing(rows: pd.DataFrame, spacing: np.ndarray) -> None:
    asked = _asked_spacing(rows, len(spacing))
    if (asked > 0).any() and not 0.6 < np.median((asked / spacing)[asked > 0]) < 1.6:
        warn("--total adds up the rows asked for, and they are not spaced as the readings are. See --average.")


def _by_period(
    rows: pd.DataFrame, readings: Readings, span: Span, schema: Schema, spacing: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The asked rows of whole periods, and the readings that are already in, each with the start of its period."""
    if span.unit is None:
        step = rows.groupby("group")["slot"].rank(method="dense").astype(int) - 1
        blocks = rows.groupby([rows["group"], step // int(span.amount)])["slot"]
        rows = rows.assign(period=blocks.transform("min"))[blocks.transform("nunique") == span.amount]
        return rows, rows.iloc[:0].assign(value=0.0)
    if not schema.calendar:
        raise UsageError(f"{span} needs a calendar, but the times are plain numbers: write a bare count of readings.")
    local = schema.clock(readings)

    def period_of(time: np.ndarray, clock: np.ndarray) -> np.ndarray:
        # An hour that the wall clock shows twice is two periods.
        start = span.floor(clock)
        return time + start - clock if span.length() <= HOUR else local.instant(start)

    rows = rows.assign(period=period_of(rows["time"].to_numpy(), rows["clock"].to_numpy()))
    ends = rows.groupby("series").agg(
        group=("group", "first"), origin=("origin", "min"), first=("time", "first"), last=("time", "last")
    )
    ends["opens"] = rows.groupby("group")["period"].min()[ends["group"]].to_numpy()
    series, group, origin, _, last, opens = ends.reset_index().to_numpy().T

    def next_usual(after: np.ndarray) -> pd.DataFrame:
        start = np.full(readings.series_count, after.max())
        start[series] = after
        usual = usual_times(readings, schema, Span(1), after=start)
        bare = ~np.isin(series, usual.series)  # with no readings to show their times, they go on evenly
        even = (after + spacing[series] - (after - last) % spacing[series])[bare]
        time, clock = np.append(usual.time, even), np.append(usual.clock, local.local(even))
        found = {"series": np.append(usual.series, series[bare]), "time": time, "period": period_of(time, clock)}
        return pd.DataFrame(found).merge(ends.reset_index())

    # A period is unfinished if a series is usually read in it at a time that is neither in nor asked for.
    slack = spacing // 2
    # What a series missed before the latest reading of all is a gap like any other.
    before, after = next_usual(np.maximum(origin.max(), opens - 1)), next_usual(last + slack[series])
    skips = before["time"] < before["first"] - slack[before["series"]]
    unfinished = pd.MultiIndex.from_frame(pd.concat([before[skips], after])[["group", "period"]])
    left_out = pd.MultiIndex.from_frame(rows[["group", "period"]]).isin(unfinished)
    if left_out.any() and not left_out.all():
        start = local.text(rows["period"][left_out].max())
        note(f"Periods that the forecast covers only in part are left out, such as the one from {start}.")

    begin = readings.row_after(series, opens - 1)
    counts = np.maximum(readings.row_after(series, origin) - begin, 0)
    row = ranges(begin, counts)
    read = {"series": np.repeat(series, counts), "group": np.repeat(group, counts), "value": readings.value[row]}
    return rows[~left_out], pd.DataFrame(read | {"period": period_of(readings.time[row], readings.clock[row])}).dropna()
