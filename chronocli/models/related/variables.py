"""Series that are different variables of one subject or site, such as a patient's pulse and blood pressure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chronocli.series.groups import labels_of, latest_rows, values_at
from chronocli.series.readings import Queries, Readings
from chronocli.series.schema import TARGET, Schema

_MOST = 64
_MOST_TOKEN_CHANNELS = 16
_EXPLAINED = 0.85  # of the differences in rank between the series' levels, by an id that names variables
_NAMES = (TARGET, "variable", "metric", "measure", "measurement", "parameter")


@dataclass(frozen=True, eq=False)
class Variables:
    """With no `columns`, every series is of the one variable."""

    columns: tuple[str, ...]  # the keys that name the variable
    names: tuple[str, ...]
    units: np.ndarray  # (variable, 3): what is added before the logarithm (NaN for none), then the mean and the spread

    @staticmethod
    def of(readings: Readings, schema: Schema) -> "Variables":
        read = latest_rows(readings, np.arange(readings.series_count), 100)
        level = pd.Series(read.value).groupby(read.series).median().rank()

        def names_variables(name: str) -> bool:
            values = read.keys[name].to_numpy(object)[level.index]
            left = level - level.groupby(values).transform("mean")
            few = len(set(values)) <= min(_MOST, len(values) / 3) and len(schema.ids) > 1
            return name.casefold() in _NAMES or (few and left.var() < (1 - _EXPLAINED) * level.var())

        columns = tuple(filter(names_variables, read.keys))
        codes, labels = pd.factorize(labels_of(read.keys[list(columns)]))
        counts = np.bincount(variable := codes[read.series])
        kept = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST)]
        return Variables(
            columns, tuple(labels[kept]), np.array([_units(read.value[variable == each]) for each in kept])
        )

    def index(self, readings: Readings) -> "Subjects":
        variable = pd.Index(self.names).get_indexer(labels_of(readings.keys[list(self.columns)]))
        subject = pd.factorize(labels_of(readings.keys.drop(columns=list(self.columns))))[0]
        table = np.full((subject.max(initial=0) + 1, len(self.names) + 1), -1)
        table[subject, variable] = np.arange(len(subject))
        return Subjects(self, readings, readings.take(~np.isnan(readings.value)), variable, table[subject, :-1])

    @np.errstate(all="ignore")
    def standard(self, values: np.ndarray, variable: np.ndarray) -> np.ndarray:
        offset, mean, spread = np.moveaxis(self.units[variable], -1, 0)
        return ((np.where(np.isnan(offset), values, np.log(values.clip(0) + offset)) - mean) / spread).clip(-8, 8)

    @np.errstate(all="ignore")
    def natural(self, standard: np.ndarray, variable: np.ndarray) -> np.ndarray:
        offset, mean, spread = np.moveaxis(self.units[variable], -1, 0)
        return np.where(np.isnan(offset), mean + spread * standard, np.exp(mean + spread * standard) - offset)


@dataclass(frozen=True, eq=False)
class Subjects:
    variables: Variables
    readings: Readings
    read: Readings  # with no blank row
    variable: np.ndarray  # (series,) -1 for one that training did not see
    companions: np.ndarray  # (series, variable): the series of the same subject, itself among them; or -1

    def at(self, queries: Queries, clock: np.ndarray) -> np.ndarray:
        """(query, time, variable): the subject's variables at some local times before each origin; 0 for none."""
        series = self.companions[self.readings.series_of(queries.row), None, :_MOST_TOKEN_CHANNELS]
        time = clock - (self.readings.clock - self.readings.time)[queries.row, None]
        values = values_at(self.read, series.clip(0), time[..., None], queries.origin[:, None, None])
        standard = self.variables.standard(values, np.arange(series.shape[-1]))
        return np.nan_to_num(standard * (series >= 0)).astype(np.float32)


def _units(values: np.ndarray) -> tuple[float, float, float]:
    values = values.clip(*np.quantile(values, [0.001, 0.999]))
    offset = values.mean() * (0.001 + np.mean(values == 0)) if values.min() >= 0 and values.any() else np.nan
    values = values if np.isnan(offset) else np.log(values + offset)
    return offset, values.mean(), values.std() or 1.0
