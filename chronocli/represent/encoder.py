"""A trained T-Rep encoder: readings in, vectors out."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from chronocli.represent.layout import Layout
from chronocli.represent.network import TRepNet, gather_steps
from chronocli.represent.settings import EncoderSettings
from chronocli.series.readings import Readings

CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Encoder:
    settings: EncoderSettings
    layout: Layout
    net: TRepNet

    def vectors(self, readings: Readings) -> np.ndarray:
        """(row, width) float32. If the encoder is causal, a row depends only on its series' rows up to itself."""
        return np.concatenate([z for _, (z,) in self.chunks(readings)])

    def pooled(self, readings: Readings) -> np.ndarray:
        """(series, 2 * width): the greatest value of each dimension over a series, then the mean."""
        greatest = np.full((readings.series_count, self.net.width), np.nan)
        total = np.zeros_like(greatest)
        for rows, (z,) in self.chunks(readings):
            series, starts = np.unique(readings.series[rows], return_index=True)
            greatest[series] = np.fmax(greatest[series], np.maximum.reduceat(z, starts))
            total[series] += np.add.reduceat(z, starts, dtype=np.float64)
        return np.hstack([greatest, total / np.diff(readings.offsets).clip(1)[:, None]]).astype(np.float32)

    def masking_distance(self, readings: Readings) -> np.ndarray:
        """(row,) how far (L1) a row's vector moves when that row alone is hidden. For causal encoders."""
        distance = np.empty(len(readings))
        for rows, (z, blind) in self.chunks(readings, shown=(True, False)):
            distance[rows] = np.abs(z - blind).sum(1)
        return distance

    def time_embedding(self, clock: np.ndarray) -> np.ndarray:
        """(row, time width): τ."""
        with torch.no_grad():
            return self.net.time_embedding(torch.tensor(clock, dtype=torch.float64)).numpy()

    def chunks(self, readings: Readings, shown: tuple[bool, ...] = (True,)) -> Iterator[tuple[slice, np.ndarray]]:
        """Rows and their vectors (stream, row, width). Each chunk is read with all the context that it can reach."""
        reach = self.net.reach
        size = max(CHUNK, 2 * reach)
        for start in range(0, len(readings), size):
            stop = min(start + size, len(readings))
            rows = np.arange(max(start - reach, 0), stop if self.settings.causal else min(stop + reach, len(readings)))
            steps = gather_steps(readings, self.layout, rows, readings.series[rows], torch.device("cpu"))
            with torch.no_grad():
                z, _ = self.net(steps, torch.tensor(shown)[:, None].expand(-1, len(rows)))
            yield slice(start, stop), z[:, start - rows[0] : stop - rows[0]].numpy()

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        weights = {name: tensor.numpy() for name, tensor in self.net.state_dict().items()}
        return {"settings": asdict(self.settings), "layout": asdict(self.layout)}, weights

    @classmethod
    def restore(cls, facts: dict[str, Any], weights: dict[str, np.ndarray]) -> "Encoder":
        settings = EncoderSettings(**facts["settings"])
        layout = Layout(**facts["layout"])
        net = TRepNet(layout, settings)
        net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        numbers = [np.array([*layout.centres, *layout.spreads, layout.spacing]), *weights.values()]
        if not all(np.isfinite(each).all() for each in numbers) or layout.spacing <= 0:
            raise ValueError("an encoder's numbers must be finite")
        if not len(layout.channels) == len(layout.centres) == len(layout.spreads):
            raise ValueError("each channel needs its scale")
        return cls(settings, layout, net)
