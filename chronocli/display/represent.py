"""What `pretrain`, `embed` and `classify` show."""

from typing import Any

import pandas as pd
from rich.console import Group, RenderableType

from chronocli.display.tables import frame_table, plain, text_table
from chronocli.display.text import figure

MOST_LABELS_ACROSS = 12  # past this, the confusion table lists the commonest mistakes
SHOWN_ROWS, SHOWN_COLUMNS = 10, 7

Losses = dict[str, dict[str, float]]
Reports = dict[str, dict[str, Any]]


def loss_rows(losses: Losses) -> pd.DataFrame:
    rows = [(task, ends["first"], ends["last"]) for task, ends in losses.items()]
    return pd.DataFrame(rows, columns=["task", "first", "last"])


def loss_view(losses: Losses) -> RenderableType:
    rows = [(task, figure(ends["first"], 3), figure(ends["last"], 3)) for task, ends in losses.items()]
    return text_table(["Pretext task", "First steps", "Last steps"], rows, title="Training loss")


def vector_view(rows: pd.DataFrame) -> RenderableType:
    """A corner of the vectors: no terminal is wide enough for more."""
    table = frame_table(rows.iloc[:SHOWN_ROWS, :SHOWN_COLUMNS], digits=3)
    remark = f"The first rows, and {SHOWN_COLUMNS} of {rows.shape[1]} columns: --output FILE or a pipe gets them all."
    return Group(table, plain(remark, "dim"))


def label_view(rows: pd.DataFrame, label_count: int) -> RenderableType:
    """Each series' label, with the probability of that label alone."""
    probability = rows.iloc[:, -label_count:].max(axis=1).rename("probability")
    return frame_table(pd.concat([rows.iloc[:, :-label_count], probability], axis=1), digits=3)


def accuracy_rows(reports: Reports) -> pd.DataFrame:
    """A row for each check and pair of true and told label, beside the check's own figures."""
    return pd.DataFrame(
        {"check": check}
        | {name: value for name, value in report.items() if name != "confusion"}
        | {"true": true, "predicted": told, "count": count}
        for check, report in reports.items()
        for true, told, count in _pairs(report)
    )


def accuracy_view(reports: Reports) -> RenderableType:
    rows = [
        (
            check,
            f"{report['series']:,}",
            f"{report['accuracy']:.1%}",
            f"{report['accuracy_low']:.1%} to {report['accuracy_high']:.1%}",
            f"{report['commonest_share']:.1%}",
        )
        for check, report in reports.items()
    ]
    headers = ["", "Series", "Accuracy", "95% CI", "Commonest label"]
    check, report = list(reports.items())[-1]
    return Group(text_table(headers, rows, title="Accuracy on held-out series"), "", _confusion_table(check, report))


def _confusion_table(check: str, report: dict[str, Any]) -> RenderableType:
    confusion = report["confusion"]
    if len(confusion) > MOST_LABELS_ACROSS:
        mistakes = sorted((pair for pair in _pairs(report) if pair[0] != pair[1]), key=lambda pair: -pair[2])
        return text_table(["True", "Predicted", "Series"], mistakes[:SHOWN_ROWS], title=f"Mistakes ({check})", left=2)
    rows = [
        [true, *(plain(row[told], "green" if told == true else "red") if told in row else "." for told in confusion)]
        for true, row in confusion.items()
    ]
    return text_table(["True \\ predicted", *confusion], rows, title=f"Confusion ({check})")


def _pairs(report: dict[str, Any]) -> list[tuple[str, str, int]]:
    return [(true, told, count) for true, row in report["confusion"].items() for told, count in row.items()]
