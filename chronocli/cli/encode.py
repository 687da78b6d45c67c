"""`chrono encode`."""

from pathlib import Path

from chronocli.cli.flags import command, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output
from chronocli.errors import UsageError
from chronocli.settings import ModelSettings, ReadSettings, flag_name


@command(example="chrono encode data.csv --output features.parquet")
@data_argument()
@settings_flags(read=ReadSettings, settings=ModelSettings)
@model_flag()
@output_flags
def encode(
    data: tuple[str, ...], read: ReadSettings, settings: ModelSettings, model_path: Path, output: Output
) -> None:
    """Write the file with the learned time features as columns.

    They are the model's. With --target they are learned from DATA, and no model is read or saved.
    """
    from chronocli.analysis.encode import Encoded
    from chronocli.forecasting.model import Model

    if read.target or read.combine == "count":
        with progress("Training") as advance:
            encoded = Encoded.by_training(data, read, settings, advance)
    elif changed := read.changes() | settings.changes():
        raise UsageError(f"{flag_name(next(iter(changed)))} needs --target: a saved model brings its own settings.")
    elif model_path == Path("model.chrono") and not model_path.exists():
        raise UsageError("There is no model.chrono here. Name one with --model, or give --target to learn from DATA.")
    else:
        encoded = Encoded.by_model(data, Model.load(model_path, history=False, migrate=False))
    if output.is_table:
        from chronocli.display.explain import encoded_view

        output.show(encoded_view(next(encoded.parts()), list(encoded.features(slice(0)))))
    else:
        output.stream(encoded.parts())
