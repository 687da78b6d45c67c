"""`chrono backtest`."""

from chronocli.analysis.evaluation_settings import BacktestSettings, ScoreSettings
from chronocli.cli.flags import command, data_argument, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.cli.score import write_scores
from chronocli.errors import note
from chronocli.parallel.settings import ParallelSettings
from chronocli.settings import ModelSettings, ReadSettings


@command(example="chrono backtest data.csv --target occupancy --folds 8 --output rows.csv")
@data_argument()
@settings_flags(
    plan=BacktestSettings, report=ScoreSettings, read=ReadSettings, settings=ModelSettings, parallel=ParallelSettings
)
@output_flags
def backtest(
    data: tuple[str, ...],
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
    from chronocli.display.report import TRUE_KNOWN_VALUES
    from chronocli.display.text import figure
    from chronocli.reading.load import read_readings

    with progress("Backtesting") as advance:
        scored = job.backtest(*read_readings(data, read), settings, plan, parallel, advance)
    if report.by:
        write_scores(scored, report.by, output)
    elif output.is_table:
        output.show(backtest_view(scored))
    else:
        output.write(job.forecast_rows(scored))
        (whole,) = scored.report().values()
        summary = (
            f"Average deviation {figure(whole['deviation'], 3)}, with {whole['inside80']:.0%} inside the 80% band."
        )
        note(" ".join([summary, *remarks(scored)]))
    if scored.schema.roles.known:
        note(TRUE_KNOWN_VALUES)
    scored.check(report.fail_above)
