"""Forecasts and masking scores whose weights and settings have seen nothing of the row that they judge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chronocli.features.cycles import find_cycles
from chronocli.features.layout import Layout
from chronocli.features.scales import TimeScales
from chronocli.forecasting.model import Model
from chronocli.models.forecaster import Forecaster
from chronocli.models.neural.time_encoding import TimeEncoding
from chronocli.nets.ensemble import Ensemble
from chronocli.progress import Progress
from chronocli.scoring.quantiles import LEVELS
from chronocli.series.readings import Queries, Readings
from chronocli.series.spacing import NEVER
from chronocli.series.spans import DAY, SECOND, Span
from chronocli.settings import ModelSettings

REACH = Span(24)
PRIOR_EDITION = 1  # the second finds no more anomalies, and costs more for each of the many origins
BAND = np.searchsorted(LEVELS, [0.025, 0.5, 0.975])
FIRST_STAGE = 64  # distinct times
FEWEST_AT_ONCE = 50_000  # queries
MOST_PARTS = 40  # each part lays out its series' history anew, so their number must not grow with the rows


def stage_starts(readings: Readings, growth: int) -> np.ndarray:
    """Times at which to learn anew from all earlier rows: whenever the history has grown `growth` times."""
    times = np.unique(readings.time[~np.isnan(readings.value)])
    counts = FIRST_STAGE * growth ** np.arange(16)
    return times[counts[counts < len(times)]]


@dataclass(frozen=True, eq=False)
class Online:
    """Asks a model about times that it never learned from, and the prior about all others."""

    readings: Readings
    calendar: bool
    model: Model | None
    _priors: dict[int, Forecaster] = field(default_factory=dict)

    def band(self, queries: Queries, progress: Progress | None = None) -> np.ndarray:
        """(3, query): the median forecast, between the ends of its 95% interval."""
        band, done = np.full((3, len(queries)), np.nan), 0
        for forecaster, which in self._by_forecaster(queries.origin):
            for part in np.array_split(which, min(len(which) // FEWEST_AT_ONCE + 1, MOST_PARTS)):
                band[:, part] = forecaster.predict(self.readings, queries.take(part))[:, BAND].T
                done += len(part)
                if progress:
                    progress(done / len(queries))
        return band

    def _by_forecaster(self, origin: np.ndarray) -> Iterator[tuple[Forecaster, np.ndarray]]:
        stage = np.searchsorted(self._starts, origin + 1, "right") - 1
        if self.model:
            stage[origin >= self.model.seen.last.max()] = -1
        for each in np.unique(stage).tolist():
            forecaster = self.model.forecaster if self.model and each < 0 else self._prior(int(self._starts[each]))
            yield forecaster, np.flatnonzero(stage == each)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.append(NEVER, stage_starts(self.readings, growth=2))

    def _prior(self, start: int) -> Forecaster:
        """The prior, told of the strongest cycle in the rows before `start`."""
        if start not in self._priors:
            earlier = self.readings.take(self.readings.time < start)
            cycles = find_cycles(earlier, self.calendar) if len(earlier) else []
            # An hourly job is left to the daily look-backs: a tighter forecast would flag each run that is a bit off.
            cycles = [each for each in cycles if not self.calendar or each > DAY / 7 or 0.1 < DAY / each % 1 < 0.9]
            spacing = DAY if self.calendar else SECOND
            layout = Layout(TimeScales(REACH, self.calendar, spacing, cycles[0] if cycles else 0, PRIOR_EDITION))
            ensemble = Ensemble(TimeEncoding("none", (), 0, 1), PRIOR_EDITION)
            self._priors[start] = Forecaster(ModelSettings(), layout, ensemble, earlier.keys[:0], np.zeros((0, 3)))
        return self._priors[start]


def masking_scores(readings: Readings, wanted: np.ndarray, calendar: bool) -> np.ndarray:
    """T-Rep's score for the rows of a mask. Each stage has its own encoder, and the first has none."""
    from chronocli.represent.masking import masking_score
    from chronocli.represent.settings import EncoderSettings

    starts, scores = stage_starts(readings, growth=4), np.full(len(readings), np.nan)
    stage = np.searchsorted(starts, readings.time, "right") - 1
    for each in np.unique(stage[wanted & (stage >= 0)]):
        so_far = readings.take(stage <= each)
        earlier = so_far.time < starts[each]
        if (np.diff(so_far.value[earlier])[np.diff(so_far.series[earlier]) == 0] != 0).any():
            found = masking_score(so_far, earlier, calendar, EncoderSettings(steps=60, batch_size=8))
            scores[stage == each] = found[~earlier]
    return scores[wanted]
