"""The page's charts. No text of the user's reaches them: names stay in the HTML, where they are escaped."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bokeh.models import (
    BasicTickFormatter,
    ColumnDataSource,
    CustomJSTickFormatter,
    HoverTool,
    LinearColorMapper,
    NoOverlap,
    Range1d,
    RangeTool,
)
from bokeh.palettes import Blues256, Oranges256
from bokeh.plotting import figure

from chronocli.analysis.explain.heat_map import LABELS
from chronocli.schedule.patterns import WEEKDAYS
from chronocli.scoring.metrics import INTERVALS, Report

INK, BLUE, ORANGE, RED, GREY = "#334155", "#2563eb", "#ea580c", "#dc2626", "#b6bfcc"
PLAN_COLOURS = [BLUE, "#059669", "#9333ea", "#db2777", "#ca8a04", "#0891b2"]
HOLIDAY_COLOUR = "#fde68a"
MARGIN = 64  # beside the charts that share a time axis, so that they line up
PALETTES = {"readings": Blues256[230::-1], "deviations": Oranges256[230::-1]}
DIGITS, ALL_DIGITS = "{%.6g}", "{%.12g}"
SHORT_NUMBERS = """const notation = ticks.some((each) => Math.abs(each) >= 1e5) ? "compact" : "standard";
return tick.toLocaleString("en", {notation, maximumSignificantDigits: 12});"""


def forecast_chart(layers: Mapping[str, ColumnDataSource], calendar: bool) -> Any:
    """The picker's script swaps the layers' data and sets both ranges. The legend is in the HTML."""
    chart = _time_chart(360, calendar, x_range=Range1d(), y_range=Range1d(), tools="xpan,xwheel_zoom,reset,save")
    chart.toolbar_location = "above"
    if "holidays" in layers:
        look = {"source": layers["holidays"], "color": HOLIDAY_COLOUR, "alpha": 0.6}
        chart.add_tools(HoverTool(renderers=[chart.vstrip("x0", "x1", **look)], tooltips="@name", visible=False))
    for level, alpha in (("95", 0.13), ("80", 0.25)):
        band = {"color": BLUE, "fill_alpha": alpha, "line_alpha": alpha}
        chart.patches("xs", f"ys{level}", source=layers["bands"], **band)
    looks = {
        "history": ("readings", INK, 1.2),
        "past": ("past forecast", ORANGE, 1.2),
        "forecast": ("forecast", BLUE, 2),
    }
    looks |= {f"plan{number}": ("forecast", colour, 2) for number, colour in enumerate(PLAN_COLOURS)}
    intervals = [(f"{level}%", f"@lo{level}{ALL_DIGITS} to @hi{level}{ALL_DIGITS}") for level in INTERVALS]
    for name in filter(layers.__contains__, looks):
        label, colour, width = looks[name]
        look = {"source": layers[name], "color": colour}
        dash = "dashed" if name.startswith("plan") else "solid"  # so that a plan hides no equal one
        line = chart.line("x", "y", line_width=width, line_join="round", line_dash=dash, **look)
        chart.scatter("x", "y", size=1.5 * width, line_width=0, **look)  # a lone point makes no line
        tips = [("time", "@x{%F %T}" if calendar else f"@x{ALL_DIGITS}"), (label, f"@y{ALL_DIGITS}")]
        hover = _hover(chart, line, tips + intervals * (name == "forecast"), layers[name])
        hover.formatters["@x"] = "datetime" if calendar else "printf"
        hover.mode = "vline" if name in ("history", "forecast") else "mouse"
    marks = {"size": 9, "fill_alpha": 0, "line_color": RED, "line_width": 2}
    chart.scatter("x", "y", source=layers["anomalies"], **marks)
    return chart


def known_chart(layers: Mapping[str, ColumnDataSource], name: str, window: Range1d, calendar: bool) -> Any:
    """A known column: what it was, and what each plan makes it."""
    chart = _time_chart(70, calendar, x_range=window)
    chart.xaxis.visible, chart.yaxis.ticker.desired_num_ticks = False, 2
    colours = {name: INK} | {f"{name}plan{number}": colour for number, colour in enumerate(PLAN_COLOURS)}
    for layer in filter(layers.__contains__, reversed(colours)):
        chart.step("x", "y", source=layers[layer], color=colours[layer], mode="center", line_width=1.5)
    return chart


def range_chart(history: ColumnDataSource, window: Range1d, calendar: bool) -> Any:
    """The whole history, with a window to drag."""
    chart = _time_chart(90, calendar, x_range=Range1d(), y_range=Range1d())
    chart.yaxis.visible = chart.ygrid.visible = False
    chart.line("x", "y", source=history, color=INK, alpha=0.55)
    chart.add_tools(tool := RangeTool(x_range=window))
    tool.overlay.update(fill_color=BLUE, fill_alpha=0.1, use_handles=False)
    return chart


def heat_chart(means: ColumnDataSource, across: str, kind: str) -> Any:
    """`means` has the column `mean`, weekday by weekday."""
    labels = LABELS[across]
    means.data.update(day=np.repeat(WEEKDAYS, len(labels)).tolist(), at=labels * len(WEEKDAYS))
    chart = _chart(250, x_range=labels, y_range=WEEKDAYS[::-1], x_axis_label=across)
    colours = LinearColorMapper(palette=PALETTES[kind], nan_color="#ffffff")
    fill = {"field": "mean", "transform": colours}
    cells = chart.rect("at", "day", 1, 1, source=means, fill_color=fill, line_color="white")
    chart.add_layout(cells.construct_color_bar(width=10, formatter=_plain_numbers()), "right")
    chart.grid.visible, chart.xaxis.major_label_text_font_size = False, "10px"
    _hover(chart, cells, [("when", "@day @at"), ("mean", f"@mean{DIGITS}")], means)
    return chart


def lead_chart(by_lead: Report) -> Any:
    source = _by_lead(by_lead, "deviation", "baseline_deviation")
    chart = _chart(270, x_range=list(by_lead), x_axis_label="lead, up to")
    bars = chart.vbar("lead", 0.7, "deviation", source=source, color=BLUE, alpha=0.8, legend_label="model")
    chart.scatter("lead", "baseline_deviation", source=source, color=ORANGE, size=8, legend_label="best baseline")
    chart.y_range.start = 0
    _hover(chart, bars, [("model", f"@deviation{DIGITS}"), ("baseline", f"@baseline_deviation{DIGITS}")], source)
    return _with_legend(chart)


def coverage_chart(by_lead: Report) -> Any:
    source = _by_lead(by_lead, *(f"inside{level}" for level in INTERVALS), times=100)
    chart = _chart(270, x_range=list(by_lead), y_range=(0, 104), x_axis_label="lead, up to")
    for level, colour in zip(INTERVALS, (BLUE, INK), strict=True):
        look = {"source": source, "color": colour, "legend_label": f"{level}% interval"}
        chart.hspan(y=[int(level)], line_color=colour, line_dash="dashed", line_alpha=0.6)
        chart.line("lead", f"inside{level}", line_width=2, **look)
        points = chart.scatter("lead", f"inside{level}", size=7, **look)
        _hover(chart, points, [("percent inside", f"@inside{level}{{%.0f}}")], source)
    return _with_legend(chart)


def _by_lead(by_lead: Report, *names: str, times: float = 1) -> ColumnDataSource:
    columns = {name: times * np.array([row[name] for row in by_lead.values()], float) for name in names}
    return ColumnDataSource({"lead": list(by_lead), **columns})


def _chart(height: int, **options: Any) -> Any:
    options = {"tools": "", "toolbar_location": None} | options
    chart: Any = figure(height=height, sizing_mode="stretch_width", **options)
    chart.toolbar.logo, chart.outline_line_color = None, None
    chart.grid.grid_line_color, chart.xgrid.visible = "#eef1f5", False
    chart.axis.axis_line_color = chart.axis.major_tick_line_color = GREY
    chart.xaxis.major_label_policy = NoOverlap(min_distance=8)
    chart.axis.minor_tick_line_color, chart.axis.axis_label_text_font_style = None, "normal"
    return chart


def _time_chart(height: int, calendar: bool, **options: Any) -> Any:
    chart = _chart(height, x_axis_type="datetime" if calendar else "linear", min_border_left=MARGIN, **options)
    chart.yaxis.formatter = CustomJSTickFormatter(code=SHORT_NUMBERS)
    return chart


def _plain_numbers() -> BasicTickFormatter:
    return BasicTickFormatter(power_limit_high=12)


def _with_legend(chart: Any) -> Any:
    chart.legend.update(orientation="horizontal", location="left", border_line_color=None, padding=0, spacing=16)
    chart.add_layout(chart.legend[0], "above")
    return chart


def _hover(chart: Any, glyphs: Any, tips: list[tuple[str, str]], source: ColumnDataSource) -> Any:
    numbers: Any = {f"@{name}": "printf" for name, values in source.data.items() if isinstance(values, np.ndarray)}
    chart.add_tools(hover := HoverTool(renderers=[glyphs], tooltips=tips, formatters=numbers, visible=False))
    return hover
