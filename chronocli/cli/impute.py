"""`chrono impute`."""

from typing import TYPE_CHECKING, Annotated

import typer

from chronocli.analysis.impute.settings import ImputeSettings
from chronocli.cli.flags import command, data_argument, output_flags, settings_flags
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
