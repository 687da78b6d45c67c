"""Which charts the page has, and how the picker feeds them."""

from importlib.resources import files
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.events import DocumentReady
from bokeh.models import ColumnDataSource, CustomJS

from chronocli.analysis.explain.heat_map import cell_means
from chronocli.analysis.overview import Overview
from chronocli.display.page import charts
from chronocli.display.page.points import drawn_known, holiday_points, series_points


def wired_charts(overview: Overview) -> dict[str, Any]:
    explanation, shown = overview.explanation, overview.shown
    calendar, heat = explanation.model.schema.calendar, explanation.heat_map
    stored = series_points(overview)
    if heat:
        for columns, start, stop in zip(stored, shown.offsets[:-1], shown.offsets[1:], strict=True):
            means = cell_means(shown.clock[start:stop], shown.value[start:stop], heat.across)
            columns["heat"] = {"mean": means.ravel()}

    layers = {name: ColumnDataSource(dict(columns), name=name) for name, columns in stored[0].items()}
    layers["bands"] = ColumnDataSource({"xs": [], "ys80": [], "ys95": []}, name="bands")
    if holidays := holiday_points(overview):
        layers["holidays"] = ColumnDataSource(dict(holidays), name="holidays")
    drawn = {"forecast": charts.forecast_chart(layers, calendar)}
    for name in (f"known{place}" for place in range(len(drawn_known(overview)))):
        drawn[name] = charts.known_chart(layers, name, drawn["forecast"].x_range, calendar)
    drawn["range"] = charts.range_chart(layers["history"], drawn["forecast"].x_range, calendar)
    if heat:
        drawn["heat"] = charts.heat_chart(layers["heat"], heat.across, "readings")
    if explanation.held_out:
        scored = explanation.held_out.scored
        by_lead = scored.report("lead")
        drawn |= {"lead": charts.lead_chart(by_lead), "coverage": charts.coverage_chart(by_lead)}
        if heat:
            misses = np.abs(scored.outcomes.forecast - scored.outcomes.truth)
            means = cell_means(scored.readings.clock[scored.row], misses, heat.across)
            drawn["misses"] = charts.heat_chart(ColumnDataSource({"mean": means.ravel()}), heat.across, "deviations")

    names = {"stored": stored, "layers": layers, "chart": drawn["forecast"], "whole": drawn["range"]}
    script = files(__package__).joinpath("picker.js").read_text(encoding="utf-8")
    document = Document()
    for chart in drawn.values():
        document.add_root(chart)
    document.js_on_event(DocumentReady, CustomJS(args=names, code=script, module=False))
    return drawn
