"""`chrono backtest`."""

from typing import Annotated

import typer

from chronocli.analysis.evaluation_settings import BacktestSettings, ScoreSettings
from chronocli.cli.flags import command, data_argument, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.cli.score import write_scores
from chronocli.errors import note
from chronocli.parallel.settings import ParallelSettings
from chronocli.settings import ModelSettings, ReadSettings

KNOWN_FROM = typer.Option(
    metavar="FILE",
    help="Known columns as they were forecast, in place of their true values.",
    rich_help_panel=BacktestSettings.title,
)


@command(example="chrono backtest data.csv --target occupancy --folds 8 --output rows.csv")
@data_argument()
@settings_flags(
    plan=BacktestSettings, report=ScoreSettings, read=ReadSettings, settings=ModelSettings, parallel=ParallelSettings
)
@output_flags
def backtest(
    data: tuple[str, ...],
    *,
    known_from: Annotated[str | None, KNOWN_FROM] = None,
    plan: BacktestSettings,
    report: ScoreSettings,
    read: ReadSettings,
    settings: ModelSettings,
    parallel: ParallelSettings,
    output: Output,
) -> None:
    """Train and forecast from past cutoffs, beside baselines.

    A terminal gets the report. A pipe or a file gets a row for each forecast, or with --by, the report's rows.
    """
    from chronocli.analysis import backtest as job
    from chronocli.display.evaluation import backtest_view, remarks
    from chronocli.display.text import figure
    from chronocli.reading.load import read_readings

    with progress("Backtesting") as advance:
        scored = job.backtest(
            *read_readings(data, read), settings, plan, parallel, advance, known_from=known_from, by=report.by
        )
    if report.by:
        write_scores(scored, report.by, output)
    elif output.is_table:
        output.show(backtest_view(scored))
    else:
        output.write(job.forecast_rows(scored))
        (whole,) = scored.report().values()
        summary = f"Average deviation (MAE) {figure(whole['mae'], 3)}, with {whole['inside80']:.0%} in the 80% band."
        note(" ".join([summary, *remarks(scored)]))
    scored.check(report.fail_above)
