"""`chrono compare`."""

from dataclasses import fields
from typing import Annotated

import typer

from chronocli.analysis.evaluation_settings import CompareSettings
from chronocli.cli.flags import command, data_argument, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.parallel.settings import ParallelSettings
from chronocli.settings import ModelSettings, ReadSettings

# The model's own --arch and --encoding take one name each, so `compare` declares its flags here.
ARCHS, ENCODINGS, SEEDS = (
    typer.Option(help=each.metadata["help"], metavar=each.metadata["metavar"], rich_help_panel=CompareSettings.title)
    for each in fields(CompareSettings)
)


@command(example="chrono compare data.csv --target occupancy --arch mlp --seeds 5")
@data_argument()
@settings_flags(
    read=ReadSettings,
    settings=ModelSettings,
    parallel=ParallelSettings,
    without=("arch", "encoding", "prior", "budget"),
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

    Each model learns from the data alone, without the pretrained network.
    """
    from chronocli.analysis import compare as job
    from chronocli.display.evaluation import comparison_view
    from chronocli.reading.load import read_readings

    plan = CompareSettings(tuple(arch or ()), tuple(encoding or ()), seeds)
    with progress("Comparing") as advance:
        contenders = job.compare(*read_readings(data, read), settings, plan, parallel, advance)
    output.write(job.comparison_rows(contenders), lambda: comparison_view(contenders, plan.seeds))
