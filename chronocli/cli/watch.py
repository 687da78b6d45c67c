"""`chrono anomalies` and `chrono impute`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.analysis.impute.settings import ImputeSettings
from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.errors import UsageError
from chronocli.settings import ReadSettings

if TYPE_CHECKING:
    from rich.console import RenderableType

AT = typer.Option(
    metavar="FILE",
    help="Fills this file's times, with their ids and known columns, in place of the blanks.",
    rich_help_panel=ImputeSettings.title,
)


@command(example="chrono anomalies parking.csv --target occupancy --only")
@data_argument(required=False)
@settings_flags(settings=AnomalySettings, read=ReadSettings)
@model_flag()
@output_flags
def anomalies(
    data: tuple[str, ...], *, settings: AnomalySettings, read: ReadSettings, model_path: Path, output: Output
) -> None:
    """Find spikes, shifts, and stuck or silent sensors.

    Each reading is scored from those before it, and an incident gives one alarm. With --target it works on DATA
    alone. Without, it uses the model: on DATA, or else on the history stored in it.
    """
    from chronocli.analysis.anomalies.detect import find_anomalies, readings_to_watch
    from chronocli.forecasting.model import Model

    alone = read.target or read.combine == "count" or (data and not model_path.exists())
    model = None if alone else Model.load(model_path, history=not data)
    readings, schema = readings_to_watch(data or None, read, model)
    with progress("Scoring") as advance:
        findings = find_anomalies(readings, schema, model, settings, advance)

    def view() -> "RenderableType":
        from chronocli.display.anomalies import anomalies_view

        return anomalies_view(findings, only=settings.only, whole=output.format == "table")

    output.write(findings.table(settings.only), view)
    if settings.fail_if_any:
        findings.check_none()


@command(example="chrono impute energy.csv --target load --output filled.csv")
@data_argument()
@settings_flags(settings=ImputeSettings, read=ReadSettings, without=("per",))
@output_flags
def impute(
    data: tuple[str, ...],
    *,
    at: Annotated[str | None, AT] = None,
    settings: ImputeSettings,
    read: ReadSettings,
    output: Output,
) -> None:
    """Fill blank readings from both sides, with intervals.

    It writes the table in its order, with an `imputed` column. Real readings and other cells stay as they are.
    """
    if [*data, at].count("-") > 1:
        raise UsageError("Only one of DATA and --at can be standard input.")
    from chronocli.analysis.impute import imputed

    with progress("Filling") as advance:
        result = imputed.impute(data, at, read, settings, as_text=output.format in (None, "csv"), progress=advance)

    def view() -> "RenderableType":
        from chronocli.display.imputed import imputed_view

        return imputed_view(result, whole=output.format == "table")

    output.write(result.table, view)
