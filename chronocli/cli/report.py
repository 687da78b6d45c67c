"""`chrono report`."""

from pathlib import Path
from typing import Annotated

import typer

from chronocli.cli.flags import command, data_argument, model_flag
from chronocli.cli.messages import progress
from chronocli.errors import UsageError, note
from chronocli.forecasting.atomic import check_writable, replacing

PAGE = typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.", readable=False)
SERIES = typer.Option(metavar="NAME", help="A series to show, or a glob such as 'north*'. Repeatable.")
KNOWN_FROM = typer.Option(metavar="FILE", help="Known columns for the rows to come, at any spacing.")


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
