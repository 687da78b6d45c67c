"""What a model has learned: its periods and effects, what each input adds, the weekly pattern and the losses."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from chronocli.analysis.explain.heat_map import HeatMap, readings_heat_map
from chronocli.analysis.explain.held_out import HeldOut, hold_out
from chronocli.analysis.explain.importance import Importance, input_importance
from chronocli.analysis.explain.periods import Period, learned_periods
from chronocli.analysis.explain.responses import Effect, Response, learned_effects, response_curves
from chronocli.errors import note
from chronocli.forecasting.model import Data, Model
from chronocli.progress import Progress
from chronocli.reading.load import read_batches
from chronocli.schedule.patterns import WEEKDAYS
from chronocli.scoring.breakdown import WHOLE
from chronocli.scoring.metrics import Figures
from chronocli.series.readings import Readings


@dataclass(frozen=True, eq=False)
class Explanation:
    model: Model
    periods: list[Period]
    held_out: HeldOut | None
    inputs: list[Importance]
    heat_map: HeatMap | None
    effects: list[Effect]
    responses: list[Response]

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
            "inputs": [asdict(each) for each in self.inputs],
            "effects": [asdict(each) for each in self.effects],
            "responses": [asdict(each) for each in self.responses],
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
        rows += [("effect", each.name, each.change) for each in self.effects]
        for curve in self.responses:
            rows += [
                ("response", f"{curve.column} = {at}", mean)
                for at, mean in zip(curve.values, curve.forecasts, strict=True)
            ]
        if heat := self.heat_map:
            cells = np.argwhere(np.isfinite(heat.means))
            rows += [("heat map", f"{WEEKDAYS[day]} {heat.labels[at]}", heat.means[day, at]) for day, at in cells]
        for split in ("train", "validation"):
            rows += [(f"{split} loss", f"step {loss['step']}", loss[split]) for loss in self.model.losses]
        columns = ["part", "name", "value", "low", "high"]
        return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)


def readings_to_show(model: Model, data: Data) -> Readings:
    """DATA, or else the stored history. Of Parquet too large for memory, the first batch of series."""
    if data is not None and (batches := read_batches(data, model.schema)):
        readings = batches[0].load()
        note(f"DATA is too large to hold at once, so only its first {readings.series_count:,} series are looked at.")
        return readings
    return model.readings(data)


def explain(model: Model, readings: Readings, progress: Progress | None = None, curves: bool = True) -> Explanation:
    model, calendar = model.migrated(readings), model.schema.calendar
    held, forecaster = hold_out(model, readings), model.forecaster
    inputs = input_importance(held, progress or (lambda share: None)) if held else []
    periods, heat_map = (
        learned_periods(forecaster.time_encoding, readings, calendar),
        readings_heat_map(readings, calendar),
    )
    responses = response_curves(forecaster, readings) if curves else []
    return Explanation(model, periods, held, inputs, heat_map, learned_effects(forecaster, readings), responses)
