"""A table's rows with their learned time features beside them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.analysis.explain.periods import period_words
from chronocli.errors import DataError, UsageError, warn
from chronocli.forecasting.model import Model
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.models.threads import limited_threads
from chronocli.progress import Progress
from chronocli.reading.cells import unshield
from chronocli.reading.dates import NO_TIME
from chronocli.reading.formats.sources import Sources
from chronocli.reading.load import read_rows, sheet_for, table_for
from chronocli.reading.sheet import Sheet
from chronocli.settings import ModelSettings, ReadSettings
from chronocli.text import counted

CELLS_AT_ONCE = 4_000_000
DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Encoded:
    sheet: Sheet
    encoding: TimeEncoding

    @classmethod
    def by_model(cls, data: Sources, model: Model) -> "Encoded":
        """Only the time is needed, so rows to come can be encoded too."""
        if not model.forecaster.time_encoding.width:
            raise UsageError("This model has no time features: train one without --encoding none, or give --target.")
        sheet = sheet_for(table_for(data, model.schema), model.schema)
        if len(sheet.untimed):
            if (sheet.times[0] == NO_TIME).all():
                raise DataError(f"{sheet.describe_untimed()}, and no other row has one.")
            warn(f"{sheet.describe_untimed()}; the time features of {counted(len(sheet.untimed), 'row')} are blank.")
        return cls(sheet, model.forecaster.time_encoding)

    @classmethod
    def by_training(
        cls, data: Sources, read: ReadSettings, settings: ModelSettings, progress: Progress | None = None
    ) -> "Encoded":
        if settings.encoding == "none":
            raise UsageError("--encoding none has no time features to write.")
        from chronocli.models.fit import fit_forecaster

        loaded = read_rows(data, read)
        with limited_threads(settings):
            fit = fit_forecaster(loaded.readings, loaded.schema, settings, progress=progress)
        return cls(sheet_for(loaded.source, loaded.schema), fit.forecaster.time_encoding)

    def features(self, rows: slice = slice(None)) -> pd.DataFrame:
        """The features of the table's rows. A row with no time gets blanks."""
        code, clock = self.encoding, self.sheet.times[1][rows]
        timed = self.sheet.times[0][rows] != NO_TIME
        values = np.full((len(clock), code.width), np.nan)
        values[timed] = code.encode(np, code.parameters, code.reduce(clock[timed]))
        return pd.DataFrame(values.round(DECIMALS) + 0.0, columns=self._names())  # adding 0 turns -0 into 0

    def parts(self) -> Iterator[pd.DataFrame]:
        """The table with its features, in pieces, so that those of a long file need not fit in memory."""
        own, size = self._own_columns(), CELLS_AT_ONCE // self.encoding.width
        for start in range(0, max(len(own), 1), size):
            rows = slice(start, start + size)
            yield pd.concat([own[rows].reset_index(drop=True), self.features(rows)], axis=1)

    def _names(self) -> list[str]:
        """By the periods that the waves start from, which stay the same when the same file is trained again."""
        code, seen = self.encoding, Counter[str]()
        periods = []
        for length in code.periods:
            words = period_words(length, self.sheet.schema.calendar).replace(" ", "")
            seen[words] += 1
            periods.append(words if seen[words] == 1 else f"{words}_{seen[words]}")
        sines, cosines = ([f"{wave}_{period}" for period in periods] for wave in ("sin", "cos"))
        names = sines + cosines if code.kind == "chronovec" else ["trend", *sines]
        while any(name in self.sheet.table.columns for name in names):  # the user's own columns keep their names
            names = [f"{name}_" for name in names]
        return names

    def _own_columns(self) -> pd.DataFrame:
        """As written, but for the columns that the model reads as numbers: a tree wants 1.5 and not "1,5"."""
        table, schema = self.sheet.table, self.sheet.schema
        texts = {*schema.time.columns, *schema.ids}
        texts |= {each for name in schema.texts for each in schema.paired.get(name, (name,))}
        numeric = {table.find(name) for name in schema.source_names if name not in texts}
        own = table.to_frame()
        for name, cells in own.items():
            if not pd.api.types.is_string_dtype(cells):
                continue
            if name in numeric and schema.settings.combine != "count":
                own[name] = self.sheet.numbers(str(name))
            elif cells.str.startswith("'").any():
                own[name] = cells.map(unshield, na_action="ignore")
        return own
