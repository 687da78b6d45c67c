"""What a model has learned: its periods, what each input adds, the weekly pattern and the losses."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.analysis.explain.heat_map import HeatMap, readings_heat_map
from chronocli.analysis.explain.held_out import HeldOut, hold_out
from chronocli.analysis.explain.importance import Importance, input_importance
from chronocli.analysis.explain.periods import Period, learned_periods
from chronocli.errors import note
from chronocli.forecasting.model import Data, Model
from chronocli.progress import Progress
from chronocli.reading.load import read_batches
from chronocli.schedule.patterns import WEEKDAYS
from chronocli.scoring.breakdown import WHOLE
from chronocli.scoring.metrics import Figures
from chronocli.series.readings import Readings

TRAINING = 0.7  # its share of the work


@dataclass(frozen=True, eq=False)
class Explanation:
    model: Model
    periods: list[Period]
    held_out: HeldOut | None
    inputs: list[Importance]
    heat_map: HeatMap | None

    def held_out_figures(self) -> Figures | None:
        """The deviation report of the rows that measured the inputs, and the time after which they lie."""
        if (held := self.held_out) is None:
            return None
        return {"after": self.model.schema.clock(held.scored.readings).text(held.cutoff)} | held.scored.report()[WHOLE]

    def document(self) -> dict[str, Any]:
        """Every figure, ready for JSON."""
        heat = self.heat_map
        return {
            "periods": [asdict(period) for period in self.periods],
            "held_out": self.held_out_figures(),
            "inputs": [asdict(worth) for worth in self.inputs],
            "heat_map": heat
            and {
                "unit": heat.unit,
                "weekday": WEEKDAYS,
                heat.across: heat.labels,
                "means": np.where(np.isnan(heat.means), np.array(None), heat.means).tolist(),
            },
            "losses": self.model.losses,
        }

    def rows(self) -> pd.DataFrame:
        """The main figures as one table, for CSV."""
        rows: list[tuple] = [("period", period.name, period.strength) for period in self.periods]
        rows += [(f"{each.kind} input", each.input, each.rise, each.low, each.high) for each in self.inputs]
        if heat := self.heat_map:
            cells = np.argwhere(np.isfinite(heat.means))
            rows += [("heat map", f"{WEEKDAYS[day]} {heat.labels[at]}", heat.means[day, at]) for day, at in cells]
        for curve in ("train", "validation"):
            rows += [(f"{curve} loss", f"step {loss['step']}", loss[curve]) for loss in self.model.losses]
        columns = ["part", "name", "value", "low", "high"]
        return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)


def readings_to_show(model: Model, data: Data) -> Readings:
    """DATA, or else the stored history. Of Parquet too large for memory, the first batch of series."""
    if data is not None and (batches := read_batches(data, model.schema)):
        readings = batches[0].load()
        note(f"DATA is too large to hold at once, so only its first {readings.series_count:,} series are looked at.")
        return readings
    return model.readings(data)


def explain(model: Model, readings: Readings, progress: Progress | None = None) -> Explanation:
    report, calendar = progress or (lambda share: None), model.schema.calendar
    held = hold_out(model, readings, lambda share: report(TRAINING * share))
    inputs = input_importance(held, lambda share: report(TRAINING + (1 - TRAINING) * share)) if held else []
    periods = learned_periods(model.forecaster.ensemble, readings, calendar)
    return Explanation(model, periods, held, inputs, readings_heat_map(readings, calendar))
