"""`chrono score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronocli.analysis.evaluation_settings import ScoreSettings
from chronocli.cli.flags import command, model_flag, output_flags, settings_flags
from chronocli.cli.output import Output
from chronocli.errors import note
from chronocli.settings import ReadSettings

if TYPE_CHECKING:
    from chronocli.scoring.breakdown import Scored

FORECAST = typer.Argument(
    metavar="FORECAST", help="What `predict` wrote, or a folder of such files.", show_default=False
)
ACTUALS = typer.Argument(metavar="ACTUALS...", help="The readings that came true.", show_default=False)


@command(example="chrono score forecasts/ data.csv --by lead --fail-above 12")
@settings_flags(report=ScoreSettings, read=ReadSettings)
@model_flag()
@output_flags
def score(
    forecast: Annotated[str, FORECAST],
    actuals: Annotated[list[str], ACTUALS],
    *,
    report: ScoreSettings,
    read: ReadSettings,
    model_path: Path,
    output: Output,
) -> None:
    """Score saved forecasts, once the truth is in.

    ACTUALS is read as the model reads its data. With --target, or with no model, it is read by the flags.
    """
    from chronocli.analysis.score import score_forecasts
    from chronocli.forecasting.model import Model

    use_model = not read.target and (model_path.exists() or model_path != Path("model.chrono"))
    scored = score_forecasts(forecast, actuals, read, Model.load(model_path, migrate=False) if use_model else None)
    write_scores(scored, report.by, output)
    scored.check(report.fail_above)


def write_scores(scored: "Scored", by: str | None, output: Output) -> None:
    from chronocli.display.evaluation import remarks, score_view
    from chronocli.display.report import report_rows

    report = scored.report(by)
    output.write(report_rows(report, by or "scored"), lambda: score_view(scored, report, by), report)
    if not output.is_table:
        for remark in remarks(scored):
            note(remark)
