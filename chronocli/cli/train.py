"""`chrono train` and `chrono update`: the commands that write a forecaster."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import is_quiet, progress
from chronocli.cli.output import Output
from chronocli.errors import note
from chronocli.settings import ModelSettings, ReadSettings

if TYPE_CHECKING:
    from chronocli.forecasting.model import Model

KEEP = typer.Option(metavar="SPAN", help="Drops rows older than this, such as 1y. A bare number counts rows.")
REPLACE = typer.Option(
    "--replace", help="First drops the stored rows of DATA's series, from its first time to its last."
)
CLOSED = typer.Option(metavar="FILE", help="More closures, as for `train --closed`. Repeatable.")
FORCE = typer.Option("--force", help="Takes rows that look far off in time, or of another site.")


@command(example="chrono train data.csv --target occupancy")
@data_argument()
@settings_flags(read=ReadSettings, settings=ModelSettings)
@model_flag()
@output_flags
def train(data: tuple[str, ...], read: ReadSettings, settings: ModelSettings, model_path: Path, output: Output) -> None:
    """Train a model, save it, and print its deviation report."""
    from chronocli.forecasting.file import check_replaceable
    from chronocli.forecasting.model import train_model
    from chronocli.models.threads import import_torch_meanwhile
    from chronocli.reading.load import read_readings

    check_replaceable(model_path, "forecaster")
    with progress("Training") as advance:
        import_torch_meanwhile(settings)
        readings, schema = read_readings(data, read)
        model = train_model(readings, schema, settings, advance)
    model.save(model_path)
    _write_report(model, output)
    _note_saved(model, model_path)


@command(example="chrono update today.csv --refit")
@data_argument()
@model_flag()
@output_flags
def update(
    data: tuple[str, ...],
    *,
    refit: Annotated[bool, typer.Option("--refit", help="Also trains on from the saved weights.")] = False,
    keep: Annotated[str | None, KEEP] = None,
    replace: Annotated[bool, REPLACE] = False,
    force: Annotated[bool, FORCE] = False,
    closed: Annotated[list[str] | None, CLOSED] = None,
    model_path: Path,
    output: Output,
) -> None:
    """Add new rows to the model's stored history.

    A row that is stored already counts once, with its new value. No new rows is not an error.
    The effects and the interval widths are refreshed; the networks stay, unless you pass --refit.
    """
    from chronocli.forecasting.atomic import locked
    from chronocli.forecasting.model import Model

    with locked(model_path):
        stored = Model.load(model_path, migrate=False)
        model = stored.migrated(stored.history) if stored.history else stored
        model = model.update(data, keep=keep, replace=replace, force=force, closed=closed or None)
        if refit:
            from chronocli.forecasting.model import refit_model
            from chronocli.models.threads import import_torch_meanwhile

            import_torch_meanwhile(model.forecaster.settings)
            with progress("Training") as advance:
                model = refit_model(model, advance)
        if model is stored:
            return
        model.save(model_path)
    if refit:
        _write_report(model, output)
    _note_saved(model, model_path)


def _write_report(model: "Model", output: Output) -> None:
    if is_quiet() and output == Output():
        return
    from chronocli.display.report import report_remarks, report_rows, training_view

    output.write(report_rows(model.report, "stretch"), lambda: training_view(model), model.report)
    if not output.is_table:
        for remark in report_remarks(model):
            note(remark)


def _note_saved(model: "Model", path: Path) -> None:
    from chronocli.forecasting.history import describe_history

    stored = "" if model.history is None else f" It stores {describe_history(model.history, model.schema)}."
    note(f"Saved {path}, with a horizon of {model.forecaster.horizon}.{stored}")
