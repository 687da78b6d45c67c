"""`chrono report`."""

from pathlib import Path
from typing import Annotated

import typer

from chronocli.cli.flags import command, data_argument, model_flag, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.predict import AT, KNOWN_FROM
from chronocli.errors import UsageError, note
from chronocli.forecasting.atomic import check_writable, is_stream, replacing
from chronocli.forecasting.settings import PredictSettings

PAGE = typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.", readable=False)
NOT_FOR_A_PAGE = ("level", "quantiles", "cutoff", "fail_if_older")


@command(example="chrono report --output report.html")
@data_argument(required=False)
@settings_flags(config=False, settings=PredictSettings, without=NOT_FOR_A_PAGE)
@model_flag()
def report(
    data: tuple[str, ...],
    *,
    output: Annotated[Path, PAGE] = Path("report.html"),
    at: Annotated[str | None, AT] = None,
    known_from: Annotated[str | None, KNOWN_FROM] = None,
    settings: PredictSettings,
    model_path: Path,
) -> None:
    """Write one offline HTML page of forecasts and their errors.

    Without DATA it uses the history stored in the model. Of many series it shows the largest, or those of --series.
    """
    if output.suffix.lower() not in (".html", ".htm") and not is_stream(output):
        raise UsageError(f"--output {output}: the report is a web page, so end the name with .html.")
    check_writable(output)
    from chronocli.analysis.overview import overview
    from chronocli.forecasting.model import Model

    model = Model.load(model_path, history=not data)
    with progress("Measuring") as advance:
        shown = overview(model, data or None, settings, at, known_from, advance)
        from chronocli.display.page.document import page_text

        page = page_text(shown).encode()
    with replacing(output) as file:
        file.write(page)
    note(f"Saved {output}.")
