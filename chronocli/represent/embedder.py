"""An encoder with the way that it reads files: what `pretrain` saves and `embed` uses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from chronocli.errors import DataError, UsageError, note, warn
from chronocli.forecasting.file import Archive, open_archive, write_archive
from chronocli.forecasting.frames import labelled_rows, with_columns
from chronocli.progress import Progress
from chronocli.reading.load import read_again
from chronocli.represent.encoder import Encoder
from chronocli.represent.fit import fit_encoder
from chronocli.represent.settings import EncoderSettings
from chronocli.series.naming import name_few
from chronocli.series.readings import Readings
from chronocli.series.schema import Schema

Pool = Literal["none", "series"]


@dataclass(frozen=True, eq=False, repr=False)
class Embedder:
    schema: Schema
    encoder: Encoder
    losses: dict[str, dict[str, float]]  # each task's mean loss over the "first" and the "last" tenth of training

    @classmethod
    def fit(
        cls, readings: Readings, schema: Schema, settings: EncoderSettings, progress: Progress | None = None
    ) -> "Embedder":
        encoder, losses = fit_encoder(readings, schema.roles.past, schema.calendar, settings, progress)
        tenth = max(settings.steps // 10, 1)
        ends = {
            task: {"first": float(np.mean(curve[:tenth])), "last": float(np.mean(curve[-tenth:]))}
            for task, curve in losses.items()
            if curve
        }
        return cls(schema, encoder, ends)

    def embed(self, data: Any, pool: Pool = "none") -> pd.DataFrame:
        """The table that `chrono embed` writes."""
        return pd.concat(self.embed_parts(data, pool), ignore_index=True)

    def embed_parts(self, data: Any, pool: Pool) -> Iterator[pd.DataFrame]:
        """The same table in pieces, so that a long file's vectors need not fit in memory."""
        if pool not in ("none", "series"):
            raise UsageError(f"--pool takes none or series, not {pool!r}.")
        readings = self.read(data)
        if pool == "series":
            names = [*self._numbered("max"), *self._numbered("mean")]
            return iter(
                [pd.concat([readings.keys, pd.DataFrame(self.encoder.pooled(readings), columns=names)], axis=1)]
            )
        if not self.encoder.settings.causal:
            note("This encoder was trained with --no-causal, so a vector also depends on later readings.")
        return self._per_reading(readings)

    def read(self, data: Any, label: str | None = None) -> Readings:
        """With the choices stored in training. The label column is read only if it is asked for."""
        readings = read_again(data, replace(self.schema, label=label))
        if not len(readings):
            raise DataError("DATA holds no rows.")
        layout = self.encoder.layout
        used = [name for name, spread in zip(layout.channels, layout.spreads, strict=True) if spread > 0]
        blank = [name for name in used if readings.columns[name].isna().all()]
        if blank == used:
            raise DataError(f"DATA holds no reading of {name_few(blank)}.")
        if blank:
            warn(f"DATA holds no reading of {name_few(blank)}, which the model learned from.")
        return readings

    def _per_reading(self, readings: Readings) -> Iterator[pd.DataFrame]:
        clock = self.schema.clock(readings)
        for rows, (z,) in self.encoder.chunks(readings):
            table = labelled_rows(readings.keys.take(readings.series[rows]), readings.time[rows], self.schema, clock)
            yield with_columns(table, dict(zip(self._numbered("z"), z.T, strict=True)))

    def _numbered(self, prefix: str) -> list[str]:
        return [f"{prefix}{number}" for number in range(self.encoder.net.width)]

    def save(self, path: str | PathLike[str] = "encoder.chrono") -> None:
        write_archive(Path(path), Archive("encoder", *self.state(), readers=self.schema.readers))

    @classmethod
    def load(cls, path: str | PathLike[str] = "encoder.chrono") -> "Embedder":
        with open_archive(Path(path), "encoder") as archive:
            return cls.restore(archive.contents, archive.arrays)

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        facts, weights = self.encoder.state()
        return {"schema": self.schema.to_json(), "encoder": facts, "losses": self.losses}, weights

    @classmethod
    def restore(cls, contents: dict[str, Any], weights: dict[str, np.ndarray]) -> "Embedder":
        schema, encoder = Schema.from_json(contents["schema"]), Encoder.restore(contents["encoder"], weights)
        if not set(encoder.layout.channels) <= set(schema.roles.past):
            raise ValueError("the encoder reads columns that its schema lacks")
        return cls(schema, encoder, contents["losses"])
