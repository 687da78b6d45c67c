"""`chrono predict`."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.errors import UsageError, note
from chronocli.forecasting.joint.settings import JointSettings
from chronocli.forecasting.settings import PredictSettings
from chronocli.parallel.settings import ParallelSettings

if TYPE_CHECKING:
    from rich.console import RenderableType

    from chronocli.forecasting.batches import BatchForecast

AT = typer.Option(
    metavar="FILE",
    help="Exactly this file's rows: its times, ids and known columns.",
    rich_help_panel=PredictSettings.title,
)
KNOWN_FROM = typer.Option(
    metavar="FILE", help="Known columns for the rows to come, at any spacing.", rich_help_panel=PredictSettings.title
)


@command(example="chrono predict --every 15min --until tomorrow --output next.csv")
@data_argument(required=False)
@settings_flags(settings=PredictSettings, joint=JointSettings, parallel=ParallelSettings)
@model_flag()
@output_flags
def predict(
    data: tuple[str, ...],
    *,
    at: Annotated[str | None, AT] = None,
    known_from: Annotated[str | None, KNOWN_FROM] = None,
    settings: PredictSettings,
    joint: JointSettings,
    parallel: ParallelSettings,
    model_path: Path,
    output: Output,
) -> None:
    """Forecast, with intervals.

    Without DATA it uses the history stored in the model. With DATA it uses that history and the same networks.
    Parquet too large for memory is forecast in batches of series, which --jobs and --cluster spread.
    """
    from chronocli.forecasting.joint.answer import check_chance
    from chronocli.forecasting.model import Model
    from chronocli.forecasting.request import Request
    from chronocli.reading.load import read_batches

    model = Model.load(model_path, history=not data)
    request = Request.read(model.schema, settings, joint, at, known_from, fresh=bool(data))
    if data and (batches := read_batches(data, model.schema)):
        from chronocli.forecasting.batches import BatchForecast

        _stream(
            BatchForecast(model if model.held_out else model.migrated(batches[0].load()), request, batches),
            parallel,
            output,
        )
        return
    if parallel.cluster is not None:
        note("The history fits in memory, so it is forecast here and not on the cluster.")
    forecast = model.forecast(model.readings(data), request)
    table = forecast.table()

    def view() -> "RenderableType":
        from chronocli.display.forecast import forecast_view

        return forecast_view(forecast, table, model.report, whole=output.format == "table")

    output.write(table, view)
    check_chance(forecast.answer, joint)


def _stream(forecast: "BatchForecast", parallel: ParallelSettings, output: Output) -> None:
    from chronocli.parallel.pool import open_pool
    from chronocli.reading.load import set_apart

    if output.is_table:
        raise UsageError("DATA is too large for a table of its forecast. Give --output FILE, or use a pipe.")
    # A cluster's workers would not see this machine's temporary files.
    ready = set_apart(forecast.batches) if parallel.cluster is None else nullcontext(forecast.batches)
    with progress("Forecasting") as advance, ready as batches, open_pool(parallel, len(batches)) as pool:
        output.stream(replace(forecast, batches=batches).tables(pool.stream, advance))
    if forecast.failures:
        raise forecast.failures[0]
