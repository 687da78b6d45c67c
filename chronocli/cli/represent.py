"""`chrono pretrain`, `chrono embed` and `chrono classify`: representations learned without labels."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from chronocli.cli.flags import command, command_group, data_argument, model_flag, output_flags, settings_flags
from chronocli.cli.messages import is_quiet, progress
from chronocli.cli.output import Output
from chronocli.errors import UsageError, note, warn
from chronocli.represent.settings import EncoderSettings
from chronocli.settings import ReadSettings, flag_name

FORECASTING_ONLY = ("known", "holidays", "min", "max")


@command(example="chrono pretrain sensors.csv")
@data_argument()
@settings_flags(read=ReadSettings, settings=EncoderSettings, without=FORECASTING_ONLY)
@model_flag("encoder.chrono")
@output_flags
def pretrain(
    data: tuple[str, ...], read: ReadSettings, settings: EncoderSettings, model_path: Path, output: Output
) -> None:
    """Learn a T-Rep encoder from readings, without labels.

    It reads every numeric column, or those that --target names.
    """
    from chronocli.forecasting.file import check_replaceable
    from chronocli.reading.load import read_channels
    from chronocli.series.naming import name_few

    check_replaceable(model_path, "encoder")
    with progress("Pretraining") as advance:
        readings, schema = read_channels(data, read)
        from chronocli.represent.embedder import Embedder

        embedder = Embedder.fit(readings, schema, settings, advance)
    embedder.save(model_path)
    if not is_quiet() or output != Output():
        from chronocli.display.represent import loss_rows, loss_view

        output.write(loss_rows(embedder.losses), lambda: loss_view(embedder.losses), embedder.losses)
    note(f"Saved {model_path}. It turns {name_few(schema.roles.past)} into {embedder.encoder.net.width} numbers.")


@command(example="chrono embed sensors.csv --output vectors.parquet")
@data_argument()
@model_flag("encoder.chrono")
@output_flags
def embed(
    data: tuple[str, ...],
    *,
    pool: Annotated[
        Literal["none", "series"],
        typer.Option(metavar="NAME", help="none gives a vector for each reading, and series one for each series."),
    ] = "none",
    model_path: Path,
    output: Output,
) -> None:
    """Write a vector for each reading, or for each series."""
    from chronocli.display.represent import vector_view
    from chronocli.represent.embedder import Embedder

    parts = Embedder.load(model_path).embed_parts(data, pool)
    if output.is_table:
        output.show(vector_view(next(parts)))
    else:
        output.stream(parts)


@command(example="chrono classify train motions.csv --label activity", name="train")
@data_argument()
@settings_flags(read=ReadSettings, settings=EncoderSettings, without=FORECASTING_ONLY)
@model_flag("classifier.chrono")
@output_flags
def train_classifier(
    data: tuple[str, ...],
    *,
    label: Annotated[str, typer.Option(metavar="COL", help="The column that holds each series' label.")],
    test: Annotated[str | None, typer.Option(metavar="DATA", help="Other labelled series to report on.")] = None,
    encoder: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Uses an encoder from `pretrain`, and trains none.")
    ] = None,
    read: ReadSettings,
    settings: EncoderSettings,
    model_path: Path,
    output: Output,
) -> None:
    """Train a classifier of series, and report its accuracy.

    It reads every numeric column, or those that --target names. Series with no label still teach the encoder.
    """
    from chronocli.forecasting.file import check_replaceable
    from chronocli.reading.load import read_channels

    if encoder and (unused := sorted(settings.changes().keys() - {"seed", "threads"})):
        raise UsageError(f"{flag_name(unused[0])} has no effect with --encoder, which is trained already.")
    check_replaceable(model_path, "classifier")
    with progress("Training") as advance:
        readings, schema = read_channels(data, read, label)
        from chronocli.represent.classifier import fit_classifier
        from chronocli.represent.embedder import Embedder

        classifier = fit_classifier(readings, schema, settings, Embedder.load(encoder) if encoder else None, advance)
    reports = {"cross-validation": classifier.report} | ({"test": classifier.score(test)} if test else {})
    classifier.save(model_path)
    if not is_quiet() or output != Output():
        from chronocli.display.represent import accuracy_rows, accuracy_view

        output.write(accuracy_rows(reports), lambda: accuracy_view(reports), reports)
    if classifier.report["accuracy_low"] <= classifier.report["commonest_share"]:
        warn("The classifier is not clearly better than always answering the commonest label.")
    note(f"Saved {model_path}, with {len(classifier.labels):,} labels.")


@command(example="chrono classify predict new.csv", name="predict")
@data_argument()
@model_flag("classifier.chrono")
@output_flags
def predict_labels(data: tuple[str, ...], model_path: Path, output: Output) -> None:
    """Write each series' label, and the probability of every label."""
    from chronocli.display.represent import label_view
    from chronocli.represent.classifier import Classifier

    classifier = Classifier.load(model_path)
    rows = classifier.predict(data)
    output.write(rows, lambda: label_view(rows, len(classifier.labels)))


classify = command_group("classify", "Give each series a label: train, then predict.", train_classifier, predict_labels)
