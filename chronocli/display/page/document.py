"""The report as one file, with the chart library inside it."""

from importlib.resources import files
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np
from bokeh.embed import components
from bokeh.resources import Resources
from rich.table import Table

from chronocli.analysis.anomalies.findings import Findings
from chronocli.analysis.overview import Overview, series_names
from chronocli.display.explain import STRENGTH, input_remarks, input_table, period_table
from chronocli.display.page.wiring import wired_charts
from chronocli.display.report import report_remarks, report_table
from chronocli.display.tables import text_table
from chronocli.display.text import figure, printable
from chronocli.forecasting.history import describe_history
from chronocli.series.naming import name_few, name_targets
from chronocli.text import counted

LONGEST_NAME = 120
ALARM_HEADERS = ["time", "kind", "value", "expected", "score"]
MOST_ALARMS = 10  # listed for each series


def page_text(overview: Overview) -> str:
    explanation, model = overview.explanation, overview.explanation.model
    script, placeholders = components(wired_charts(overview))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["short"] = _short
    shown, every = overview.shown.series_count, overview.readings.series_count
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template, {"rows_of": _rows_of}).render(
        title=name_targets(model.schema),
        summary=f"{describe_history(overview.readings, model.schema)}. The horizon is {model.forecaster.horizon}.",
        names=series_names(overview.shown, model.schema),
        selection=f"This page holds {shown:,} of {every:,} series; --series picks others." if shown < every else "",
        forecast_cautions=_forecast_cautions(overview),
        deviations=report_table(model.report),
        remarks=report_remarks(model),
        anomalies=_anomalies(overview.findings),
        inputs=input_table(explanation.inputs),
        input_remarks=input_remarks(explanation),
        periods=period_table(explanation.periods),
        strength=STRENGTH,
        charts=placeholders,
        library=Resources("inline", components=["bokeh"], log_level="warn").render_js(),
        script=script,
    )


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


def _forecast_cautions(overview: Overview) -> list[str]:
    """Whoever opens the page has not seen the command's warnings."""
    forecast = overview.forecast
    blank = [] if forecast.request.known_from else list(map(_short, forecast.schema.roles.known))
    caution = f"The forecast was made without the coming values of {name_few(blank)}; --known-from gives them."
    return [caution] if blank else []


def _rows_of(table: Table) -> list[tuple]:
    return list(zip(*(column.cells for column in table.columns), strict=True))


def _short(text: object) -> str:
    """Both ends stay, since long names often differ only at one."""
    whole, half = printable(text), LONGEST_NAME // 2
    return whole if len(whole) <= LONGEST_NAME else f"{whole[:half]}…{whole[-half:]}"
