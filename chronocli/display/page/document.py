"""The report as one file, with the chart library inside it."""

from importlib.resources import files
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from bokeh.embed import components
from bokeh.resources import Resources
from rich.table import Table

from chronocli.analysis.anomalies.findings import Findings
from chronocli.analysis.overview import Overview
from chronocli.display.explain import STRENGTH, input_remarks, input_table, period_table
from chronocli.display.page import charts
from chronocli.display.page.points import drawn_known, plan_names
from chronocli.display.page.wiring import wired_charts
from chronocli.display.report import report_remarks, report_table, total_remarks
from chronocli.display.tables import text_table
from chronocli.display.text import figure, printable
from chronocli.forecasting.forecast import Forecast
from chronocli.forecasting.history import describe_history
from chronocli.forecasting.joint.answer import ALL
from chronocli.scoring.breakdown import Scored
from chronocli.scoring.metrics import figures
from chronocli.series.naming import name_targets
from chronocli.series.schema import TARGET, Schema
from chronocli.text import counted

LONGEST_NAME = 120
ALARM_HEADERS = ["time", "kind", "value", "expected", "score"]
MOST_TOTALS, MOST_WORST = 100, 10
MOST_ALARMS = 10  # listed for each series


def page_text(overview: Overview) -> str:
    explanation, model = overview.explanation, overview.explanation.model
    script, placeholders = components(wired_charts(overview))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["short"] = _short
    shown, every = overview.shown.series_count, overview.readings.series_count
    times, clock = overview.forecast.answer.time, model.schema.clock(overview.shown)
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template, {"rows_of": _rows_of}).render(
        title=name_targets(model.schema),
        summary=describe_history(overview.readings, model.schema),
        span=" to ".join(clock.texts(np.array([times.min(), times.max()]))) if len(times) else "",
        names=_labels(overview.shown.keys, model.schema),
        selection=f"This page holds {shown:,} of {every:,} series; --series picks others." if shown < every else "",
        warnings=overview.warned,
        plans=list(zip(plan_names(overview), charts.PLAN_COLOURS, strict=False)),
        colours=charts,
        holidays=model.schema.settings.holidays,
        known=drawn_known(overview),
        totals=overview.totals and _totals(overview.totals, plan_names(overview)),
        deviations=report_table(model.report),
        total_remarks=total_remarks(model.report["test"]),
        remarks=report_remarks(model),
        worst=explanation.held_out and every > 1 and _worst_series(explanation.held_out.scored),
        anomalies=_anomalies(overview.findings),
        inputs=input_table(explanation.inputs),
        input_remarks=input_remarks(explanation),
        periods=period_table(explanation.periods),
        strength=STRENGTH,
        charts=placeholders,
        library=Resources("inline", components=["bokeh"], log_level="warn").render_js(),
        script=script,
    )


def _labels(keys: pd.DataFrame, schema: Schema, summed: str | None = None) -> list[str]:
    """Such as `shop: north, item: tea`. What a sum is over is left out."""
    named = [{name: value for name, value in zip(keys, key, strict=True) if value != summed} for key in keys.to_numpy()]
    lone = name_targets(schema) if summed is None or not schema.key_names else "All series"
    return [
        ", ".join(value if name == TARGET else f"{name}: {value}" for name, value in key.items()) or lone
        for key in named
    ]


def _totals(totals: Forecast, plans: list[str]) -> Table:
    """A row for each level's groups, with the plans side by side."""
    scenario, keys, values = totals.request.settings.scenario, totals.answer.keys, totals.values()
    labels = _labels(keys.drop(columns=scenario or []), totals.schema, ALL if totals.request.joint.sum_by else None)
    cells: dict[str, dict[str, list[str]]] = {}
    for row, (label, plan) in enumerate(zip(labels, keys[scenario] if scenario else [""] * len(keys), strict=True)):
        mean, low, high = (figure(values[name][row]) for name in ("mean", "lo80", "hi80"))
        cells.setdefault(label, {})[plan] = [mean, f"{low} to {high}"]
    headers = [header for plan in plans for header in (plan or "expected", "80% interval")]
    rows = [[label, *(cell for plan in plans for cell in own.get(plan, ["", ""]))] for label, own in cells.items()]
    return text_table(["", *headers], rows[:MOST_TOTALS])


def _worst_series(scored: Scored) -> Table:
    misses = pd.Series(np.abs(scored.outcomes.forecast - scored.outcomes.truth)).groupby(scored.series)
    worst = misses.mean().nlargest(MOST_WORST).index
    labels = _labels(scored.readings.keys.take(worst), scored.schema)
    rows = [figures(scored.outcomes.take(misses.indices[series])) for series in worst]
    return report_table(dict(zip(labels, rows, strict=True)), "series")


def _anomalies(findings: Findings) -> list[dict[str, Any]]:
    """For each series, a sentence and a table of its latest alarms."""
    readings, clock, found = findings.readings, findings.schema.clock(findings.readings), []
    for start, stop in pairwise(readings.offsets):
        alarms = start + np.flatnonzero(findings.alarm[start:stop])
        scored = counted(int(np.isfinite(readings.value[start:stop]).sum()), "reading")
        summary = f"{counted(len(alarms), 'alarm')} in the latest {scored}."
        summary += f" These are the last {MOST_ALARMS}." * (len(alarms) > MOST_ALARMS)
        rows = []
        for row in alarms[::-1][:MOST_ALARMS]:
            figures = figure(readings.value[row], 6), figure(findings.band[row, 1]), figure(findings.score[row], 2)
            rows.append([clock.text(readings.time[row]), findings.kind[row], *figures])
        found.append({"summary": summary, "table": text_table(ALARM_HEADERS, rows, left=2)})
    return found


def _rows_of(table: Table) -> list[tuple]:
    return list(zip(*(column.cells for column in table.columns), strict=True))


def _short(text: object) -> str:
    """Both ends stay, since long names often differ only at one."""
    whole, half = printable(text), LONGEST_NAME // 2
    return whole if len(whole) <= LONGEST_NAME else f"{whole[:half]}…{whole[-half:]}"
