"""`chrono tune`."""

from pathlib import Path
from typing import Annotated

import typer

from chronocli.analysis.evaluation_settings import TuneSettings
from chronocli.cli.flags import command, data_argument, settings_flags
from chronocli.cli.messages import progress
from chronocli.errors import note
from chronocli.forecasting.atomic import check_writable, replacing
from chronocli.parallel.settings import ParallelSettings
from chronocli.settings import ModelSettings, ReadSettings, config_text

TOML = typer.Option("--output", "-o", metavar="FILE", help="The TOML file to write. By default, standard output.")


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

    Settings that are given stay fixed. The test split of `train` is never scored.
    """
    from chronocli.analysis import tune as job
    from chronocli.reading.load import read_readings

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
