"""A label for each series: a frozen encoder, pooled over the series, under a linear probe."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chronocli.errors import DataError, UsageError, note, warn
from chronocli.forecasting.file import Archive, open_archive, write_archive
from chronocli.progress import Progress
from chronocli.represent.accuracy import accuracy_report
from chronocli.represent.embedder import Embedder
from chronocli.represent.probe import Probe, fit_probe
from chronocli.represent.settings import EncoderSettings
from chronocli.series.naming import name_few, name_series
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema

MOST_LABELS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    embedder: Embedder
    label: str  # the column
    labels: list[str]
    probe: Probe
    report: dict[str, Any]  # of cross-validation

    def predict(self, data: Any) -> pd.DataFrame:
        """The table that `chrono classify predict` writes: the ids, the label, and `p_LABEL` for each label."""
        readings = self.embedder.read(data)
        told, chances = self._tell(readings)
        names = [f"p_{label}" for label in self.labels]
        columns = [readings.keys, pd.Series(told, name=self.label), pd.DataFrame(chances.round(6), columns=names)]
        return pd.concat(columns, axis=1)

    def score(self, data: Any) -> dict[str, Any]:
        """The accuracy report on other labelled series."""
        readings = self.embedder.read(data, self.label)
        truth, (told, _) = series_labels(readings, self.label), self._tell(readings)
        judged = pd.notna(truth) & pd.notna(told)
        if not judged.any():
            raise DataError(f"No series to test on has both readings and a label in {self.label}.")
        return accuracy_report(truth[judged], told[judged], self.labels)

    def _tell(self, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
        chances = self.probe.probabilities(self.embedder.encoder.pooled(readings))
        told = np.array(self.labels, dtype=object)[chances.argmax(1)]
        unread = ~_has_readings(readings, self.embedder.encoder.layout.channels)
        if unread.any():
            warn(f"No label for {name_series(readings.keys[unread])}: every reading is blank.")
            told[unread], chances[unread] = None, np.nan
        return told, chances

    def save(self, path: str | PathLike[str] = "classifier.chrono") -> None:
        contents, weights = self.embedder.state()
        contents |= {"label": self.label, "labels": self.labels, "report": self.report}
        weights |= {"probe.weights": self.probe.weights, "probe.bias": self.probe.bias}
        write_archive(Path(path), Archive("classifier", contents, weights, readers=self.embedder.schema.readers))

    @classmethod
    def load(cls, path: str | PathLike[str] = "classifier.chrono") -> "Classifier":
        with open_archive(Path(path), "classifier") as archive:
            contents, weights = archive.contents, dict(archive.arrays)
            probe = Probe(weights.pop("probe.weights"), weights.pop("probe.bias"))
            embedder, labels = Embedder.restore(contents, weights), [str(label) for label in contents["labels"]]
            trial = probe.probabilities(np.ones((1, 2 * embedder.encoder.net.width)))
            if trial.shape != (1, len(labels)) or not np.isfinite(trial).all():
                raise ValueError("the probe does not fit its encoder and labels")
            return cls(embedder, str(contents["label"]), labels, probe, contents["report"])


def fit_classifier(
    readings: Readings,
    schema: Schema,
    settings: EncoderSettings,
    pretrained: Embedder | None = None,
    progress: Progress | None = None,
) -> Classifier:
    """Pretrains an encoder on every series, labelled or not, unless one is given. Only the probe sees labels."""
    label = str(schema.label)
    channels = list(schema.roles.past) if pretrained is None else pretrained.encoder.layout.channels
    if absent := [name for name in channels if name not in schema.roles.past]:
        raise DataError(f"The --encoder reads {name_few(absent)}, which DATA does not give it as readings.")
    truth = series_labels(readings, label)
    labelled = pd.notna(truth) & _has_readings(readings, channels)
    labels, classes = np.unique(truth[labelled], return_inverse=True)
    _check_labels(labels, np.bincount(classes), label)
    if not labelled.all():
        note(f"{(~labelled).sum():,} of {len(labelled):,} series have no label or no reading, so the probe skips them.")

    if pretrained is None:
        embedder = Embedder.fit(readings, schema, settings, progress)
    else:
        embedder = replace(pretrained, schema=schema)
    probe, held_out = fit_probe(embedder.encoder.pooled(readings)[labelled], classes, settings.seed)
    report = accuracy_report(truth[labelled], labels[held_out], labels.tolist())
    return Classifier(embedder, label, labels.tolist(), probe, report)


def series_labels(readings: Readings, label: str) -> np.ndarray:
    """(series,) text, or NaN. One row of a series is enough to carry its label."""
    by_series = readings.columns[label].groupby(readings.series)
    everyone = range(readings.series_count)
    mixed = by_series.nunique().reindex(everyone).to_numpy() > 1
    if mixed.any():
        names = name_series(readings.keys[mixed])
        raise DataError(
            f"{label} changes within {names}. A series has one label: name what tells them apart with --id."
        )
    return by_series.first().reindex(everyone).to_numpy(object)


def _has_readings(readings: Readings, channels: list[str]) -> np.ndarray:
    read = readings.columns[channels].notna().any(axis=1).to_numpy()
    return np.bincount(readings.series[read], minlength=readings.series_count) > 0


def _check_labels(labels: np.ndarray, sizes: np.ndarray, column: str) -> None:
    if len(labels) > MOST_LABELS:
        raise UsageError(f"--label {column} has {len(labels):,} different values, past the limit of {MOST_LABELS:,}.")
    if (sizes > 1).sum() < 2:
        raise DataError(
            f"A classifier needs two labels with two series each, and {column} has {len(labels):,} label(s) over "
            f"{sizes.sum():,} series. Check --label and --id."
        )
    if (sizes == 1).any():
        warn(f"Only one series has the label {name_few(labels[sizes == 1].tolist())}; the report counts it as missed.")
