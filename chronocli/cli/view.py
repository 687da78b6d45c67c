"""`chrono explain`, `report` and `encode`: the commands that show what a model has learned."""

from pathlib import Path
from typing import Annotated

import typer

from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.errors import UsageError, note
from chronocli.forecasting.atomic import check_writable, replacing
from chronocli.settings import ModelSettings, ReadSettings, flag_name

PAGE = typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.", readable=False)
SERIES = typer.Option(metavar="NAME", help="A series to show, or a glob such as 'north*'. Repeatable.")
KNOWN_FROM = typer.Option(metavar="FILE", help="Known columns for the rows to come, at any spacing.")


@command(example="chrono explain --format json")
@data_argument(required=False)
@model_flag()
@output_flags
def explain(data: tuple[str, ...], model_path: Path, output: Output) -> None:
    """Show the learned periods, and what each input adds.

    To measure the inputs it trains again without the latest rows, of DATA or else of the stored history.
    """
    from chronocli.analysis import explain as job
    from chronocli.display.explain import explanation_view
    from chronocli.forecasting.model import Model

    model = Model.load(model_path, history=not data)
    with progress("Measuring") as advance:
        explanation = job.explain(model, job.readings_to_show(model, data or None), advance)
    output.write(explanation.rows(), lambda: explanation_view(explanation), explanation.document())


@command(example="chrono report --output report.html")
@data_argument(required=False)
@model_flag()
def report(
    data: tuple[str, ...],
    *,
    output: Annotated[Path, PAGE] = Path("report.html"),
    series: Annotated[list[str] | None, SERIES] = None,
    known_from: Annotated[str | None, KNOWN_FROM] = None,
    model_path: Path,
) -> None:
    """Write one offline HTML page of forecasts and their errors.

    Without DATA it uses the history stored in the model. Of many series it shows the largest, or those of --series.
    """
    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--output {output}: the report is a web page, so end the name with .html.")
    check_writable(output)
    from chronocli.analysis.overview import overview
    from chronocli.forecasting.model import Model

    model = Model.load(model_path, history=not data)
    with progress("Measuring") as advance:
        shown = overview(model, data or None, series or (), known_from, advance)
        from chronocli.display.page.document import page_text

        page = page_text(shown).encode()
    with replacing(output) as file:
        file.write(page)
    note(f"Saved {output}.")


@command(example="chrono encode data.csv --output features.parquet")
@data_argument()
@settings_flags(read=ReadSettings, settings=ModelSettings)
@model_flag()
@output_flags
def encode(
    data: tuple[str, ...], read: ReadSettings, settings: ModelSettings, model_path: Path, output: Output
) -> None:
    """Write the file with the learned time features as columns.

    They are the model's. With --target they are learned from DATA, and no model is read or saved.
    """
    from chronocli.analysis.encode import Encoded
    from chronocli.forecasting.model import Model

    if read.target or read.combine == "count":
        with progress("Training") as advance:
            encoded = Encoded.by_training(data, read, settings, advance)
    elif changed := read.changes() | settings.changes():
        raise UsageError(f"{flag_name(next(iter(changed)))} needs --target: a saved model brings its own settings.")
    elif model_path == Path("model.chrono") and not model_path.exists():
        raise UsageError("There is no model.chrono here. Name one with --model, or give --target to learn from DATA.")
    else:
        encoded = Encoded.by_model(data, Model.load(model_path, history=False))
    if output.is_table:
        from chronocli.display.explain import encoded_view

        output.show(encoded_view(next(encoded.parts()), list(encoded.features(slice(0)))))
    else:
        output.stream(encoded.parts())
