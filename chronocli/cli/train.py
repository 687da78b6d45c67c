"""`chrono train`."""

from pathlib import Path

from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.settings import ModelSettings, ReadSettings


@command(example="chrono train data.csv --target occupancy")
@data_argument()
@settings_flags(read=ReadSettings, settings=ModelSettings)
@model_flag()
@output_flags
def train(data: tuple[str, ...], read: ReadSettings, settings: ModelSettings, model_path: Path, output: Output) -> None:
    """Train a model, save it, and print its deviation report."""
    from chronocli.data.load import read_readings
    from chronocli.forecasting.archive import check_replaceable
    from chronocli.training.train import train_model

    check_replaceable(model_path, "forecaster")
    readings, schema = read_readings(data, read)
    with progress("Training") as advance:
        model = train_model(readings, schema, settings, advance)
    model.save(model_path)
