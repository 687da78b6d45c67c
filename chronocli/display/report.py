"""The deviation report, as a table to read and as rows for a pipe."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import pandas as pd
from rich.console import Group
from rich.table import Table

from chronocli.display.tables import plain, text_table
from chronocli.display.text import figure
from chronocli.scoring.metrics import Figures, caveats
from chronocli.series.naming import name_targets
from chronocli.series.schema import HOLIDAY

if TYPE_CHECKING:
    from chronocli.forecasting.model import Model

MAE = "MAE is the average deviation."
TRUE_KNOWN_VALUES = "Known columns were scored with their true values; forecasts of them will do worse."


def _share(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.{int(0 < value < 0.095 and not sign)}%}"


def _brief(name: str) -> Callable[[Figures], str]:
    return lambda row: figure(row[name], 3)


def _confidence(row: Figures) -> str:
    ends = row["deviation_low"], row["deviation_high"]
    return "-" if None in ends else " to ".join(figure(end, 3) for end in ends)


def report_table(report: Mapping[str, Figures], heading: str = "", title: str = "") -> Table:
    """A row for each label, with the intervals that the rows have."""
    inside = [name for name in next(iter(report.values()), {}) if name.startswith("inside")]
    columns: dict[str, Callable[[Figures], str]] = {
        "rows": lambda row: f"{row['readings']:,}",
        "MAE": _brief("deviation"),
        "std": _brief("deviation_std"),
        "95% CI\nof MAE": _confidence,
        "bias": _brief("bias"),
        "RMSE": _brief("rmse"),
        "WAPE": lambda row: _share(row.get("wape")),
        "MASE": lambda row: figure(row.get("mase"), 2),
    }
    cells = [
        [label, *(cell(row) for cell in columns.values())]
        + [_share(row[name]) for name in inside]
        + [_share(row["gain"], "+")]
        for label, row in report.items()
    ]
    headers = [heading, *columns, *(f"in\n{name.removeprefix('inside')}%" for name in inside), "gain"]
    table = text_table(headers, cells, title=title)
    table.padding = (0, 0)  # the frame's own space between columns is all that 80 of them allow
    return table


def report_rows(report: Mapping[str, Figures], heading: str) -> pd.DataFrame:
    return pd.DataFrame([{heading: label, **row} for label, row in report.items()])


def total_remarks(row: Figures) -> list[str]:
    if row.get("total_deviation") is None:
        return []
    own, other = (figure(row[f"total_{name}"], 3) for name in ("deviation", "baseline_deviation"))
    return [f"The series' total has an MAE of {own}, against {other} for its best baseline, {row['total_baseline']}."]


def report_remarks(model: "Model") -> list[str]:
    """What a reader needs to weigh the test row."""
    test = model.report["test"]
    remarks = caveats(test)
    if set(model.schema.roles.known) - {HOLIDAY}:
        remarks.append(TRUE_KNOWN_VALUES)
    return remarks


def training_view(model: "Model") -> Group:
    baseline = model.report["test"]["baseline"]
    legend = f"{MAE} Test holds the latest rows, scored before the model learned from them."
    legend += f" Its gain is over the best simple baseline: {baseline}." if baseline else ""
    table = report_table(model.report, title=f"Deviation report: {name_targets(model.schema)}")
    return Group(table, plain(legend, "dim"), *map(plain, total_remarks(model.report["test"]) + report_remarks(model)))
