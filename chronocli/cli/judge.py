"""`chrono score`, `backtest`, `compare` and `tune`: the commands that judge forecasts and settings."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chronocli.analysis.judging_settings import BacktestSettings, CompareSettings, ScoreSettings, TuneSettings
from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.config import config_text
from chronocli.errors import note
from chronocli.forecasting.atomic import check_writable, replacing
from chronocli.parallel.settings import ParallelSettings
from chronocli.settings import ModelSettings, ReadSettings

if TYPE_CHECKING:
    from chronocli.scoring.breakdown import Scored

FORECAST = typer.Argument(help="What `predict` wrote, or a folder of such files.", show_default=False)
ACTUALS = typer.Argument(metavar="ACTUALS...", help="The readings that came true.", show_default=False)
# The model's own --arch and --encoding take one name each, so `compare` declares its flags here.
ARCHS, ENCODINGS, SEEDS = (
    typer.Option(help=each.metadata["help"], metavar=each.metadata["metavar"], rich_help_panel=CompareSettings.title)
    for each in fields(CompareSettings)
)
TOML = typer.Option("--output", "-o", metavar="FILE", help="The TOML file to write. By default, standard output.")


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
    scored = score_forecasts(forecast, actuals, read, Model.load(model_path) if use_model else None)
    _write_report(scored, report.by, output)
    scored.check(report.fail_above)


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
    from chronocli.data.load import read_readings
    from chronocli.display.judging import backtest_view, remarks
    from chronocli.display.text import figure

    with progress("Backtesting") as advance:
        scored = job.backtest(*read_readings(data, read), settings, plan, parallel, advance)
    if report.by:
        _write_report(scored, report.by, output)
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
        note("Known columns were scored with their true values; forecasts of them will do worse.")
    scored.check(report.fail_above)


@command(example="chrono compare data.csv --target occupancy --arch mlp --seeds 5")
@data_argument()
@settings_flags(
    read=ReadSettings, settings=ModelSettings, parallel=ParallelSettings, without=("arch", "encoding", "prior")
)
@output_flags
def compare(
    data: tuple[str, ...],
    *,
    arch: Annotated[list[str] | None, ARCHS] = None,
    encoding: Annotated[list[str] | None, ENCODINGS] = None,
    seeds: Annotated[int, SEEDS] = CompareSettings.seeds,
    read: ReadSettings,
    settings: ModelSettings,
    parallel: ParallelSettings,
    output: Output,
) -> None:
    """Compare encodings and networks, with a paired test.

    Each model learns from the data alone, without the prior.
    """
    from chronocli.analysis import compare as job
    from chronocli.data.load import read_readings
    from chronocli.display.judging import comparison_view

    plan = CompareSettings(tuple(arch or ()), tuple(encoding or ()), seeds)
    with progress("Comparing") as advance:
        contenders = job.compare(*read_readings(data, read), settings, plan, parallel, advance)
    output.write(job.comparison_rows(contenders), lambda: comparison_view(contenders, plan.seeds))


@command(example="chrono tune data.csv --target occupancy --budget 10min --output tuned.toml")
@data_argument()
@settings_flags(plan=TuneSettings, read=ReadSettings, settings=ModelSettings, parallel=ParallelSettings)
def tune(
    data: tuple[str, ...],
    *,
    plan: TuneSettings,
    read: ReadSettings,
    settings: ModelSettings,
    parallel: ParallelSettings,
    output: Annotated[Path | None, TOML] = None,
) -> None:
    """Search for settings, and write them for --config.

    Settings that are given stay fixed. The stretch that `train` reports as its test is never scored.
    """
    from chronocli.analysis import tune as job
    from chronocli.data.load import read_readings

    if output:
        check_writable(output)
    with progress("Tuning") as advance:
        tuned = job.tune(*read_readings(data, read), settings, plan, parallel, advance)
    note(tuned.summary)
    text = f"# {tuned.summary}\n{config_text(read, tuned.settings)}"
    if output:
        with replacing(output) as file:
            file.write(text.encode())
    else:
        print(text, end="")


def _write_report(scored: "Scored", by: str | None, output: Output) -> None:
    from chronocli.display.judging import remarks, score_view
    from chronocli.display.report import report_rows

    report = scored.report(by)
    output.write(report_rows(report, by or "scored"), lambda: score_view(scored, report, by), report)
    if not output.is_table:
        for remark in remarks(scored):
            note(remark)
