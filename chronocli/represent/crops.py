"""Draws the two overlapping views that T-Rep learns from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Crops:
    """Two views of each of a few stretches, laid end to end."""

    rows: np.ndarray  # (step,) rows of the readings
    run: np.ndarray  # (step,) one number for each view of each stretch
    overlap: np.ndarray  # (view, stretch, overlap step) where in `rows` the readings that both views hold lie


class CropSampler:
    """Its cost follows the window and the batch, whatever the number of rows. Some series must have two readings."""

    def __init__(self, offsets: np.ndarray, window: int, batch_size: int, seed: int) -> None:
        lengths = np.diff(offsets)
        self.starts, self.lengths = offsets[:-1][lengths > 1], lengths[lengths > 1]
        # A short file must still hold a batch of different stretches.
        self.window = min(window, max(int(self.lengths.sum()) // 4, 2))
        self.batch_size = batch_size
        self.rng = np.random.default_rng(seed)

    def draw(self) -> Crops:
        rng = self.rng
        length = min(int(rng.choice(self.lengths)), self.window)
        shared = int(rng.integers(2, length + 1))
        begin = int(rng.integers(length - shared + 1))
        before, after = int(rng.integers(begin + 1)), int(rng.integers(length - shared - begin + 1))

        room = np.maximum(self.lengths - (before + shared + after) + 1, 0)  # places where both views fit
        ends = room.cumsum()
        places = rng.choice(ends[-1], min(self.batch_size, ends[-1]), replace=False)
        series = np.searchsorted(ends, places, side="right")
        first = self.starts[series] + places - (ends - room)[series]

        split = before + shared
        offset = np.concatenate([np.arange(split), before + np.arange(shared + after)])
        stretch = np.arange(len(first))[:, None]
        view_starts = np.array([before, split])[:, None, None]
        return Crops(
            rows=(first[:, None] + offset).ravel(),
            run=(2 * stretch + (np.arange(len(offset)) >= split)).ravel(),
            overlap=view_starts + stretch * len(offset) + np.arange(shared),
        )
