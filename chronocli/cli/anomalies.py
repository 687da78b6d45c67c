"""`chrono anomalies`."""

from pathlib import Path
from typing import TYPE_CHECKING

from chronocli.analysis.anomalies.settings import AnomalySettings
from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.settings import ReadSettings

if TYPE_CHECKING:
    from rich.console import RenderableType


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
