"""ParkNet and MetroNet of the ChronoVectors paper. Between runs, only the encoding of time changes."""

import copy
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from chronocli.models.neural.torch_encodings import ChronoVec, Time2Vec

EMBEDDING = 8
DROPOUT = 0.1
EPOCHS = 30
PATIENCE = 5


class Vanilla(nn.Module):
    """Time as one number."""

    width = 1

    def forward(self, times: Tensor) -> Tensor:
        return times.float()[..., None]


def time_encoding(name: str, pairs: int) -> nn.Module:
    """For times given as a share of their cycle. The k-th wave starts at k turns a cycle; widths are equal."""
    if name == "Chrono":
        return ChronoVec([1 / k for k in range(1, pairs + 1)], span=1)
    if name == "Time2Vec":
        return Time2Vec([1 / k for k in range(1, 2 * pairs)], span=1)
    return Vanilla()


class RowInputs(nn.Module):
    """Positions in a table -> its embedded labels, standardised numbers and encoded times, side by side."""

    def __init__(self, table: pd.DataFrame, labels: list, numbers: list, cycles: list, encoding: str, pairs: int):
        super().__init__()
        codes = [pd.factorize(label)[0] for label in labels]
        seen = table.loc[table["part"] == "train", numbers]
        self.codes = [torch.tensor(code) for code in codes]
        self.numbers = torch.tensor(((table[numbers] - seen.mean()) / seen.std()).to_numpy(np.float32))
        self.cycles = [torch.tensor(cycle.to_numpy(np.float64)) for cycle in cycles]
        self.embeddings = nn.ModuleList(nn.Embedding(code.max() + 1, EMBEDDING) for code in codes)
        self.encodings = nn.ModuleList(time_encoding(encoding, pairs) for _ in cycles)
        self.width = EMBEDDING * len(labels) + len(numbers) + sum(module.width for module in self.encodings)

    def forward(self, rows: Tensor) -> Tensor:
        columns = zip([*self.embeddings, *self.encodings], self.codes + self.cycles, strict=True)
        return torch.cat([self.numbers[rows], *(module(column[rows]) for module, column in columns)], -1)


class ParkNet(nn.Sequential):
    """Positions of rows -> their occupancy."""

    batch_size = 256

    def __init__(self, rows: pd.DataFrame, encoding: str, pairs: int) -> None:
        time = rows["time"].dt
        of_day = (rows["time"] - time.normalize()) / pd.Timedelta(days=1)
        layers = [RowInputs(rows, [rows["lot"], time.weekday], ["capacity"], [of_day], encoding, pairs)]
        for before, after in pairwise([layers[0].width, 128, 64, 32]):
            layers += [nn.Linear(before, after), nn.BatchNorm1d(after), nn.LeakyReLU(), nn.Dropout(DROPOUT)]
        super().__init__(*layers, nn.Linear(32, 1))


class MetroNet(nn.Module):
    """Positions of days -> their mean hourly volume. `plus` also encodes the month and the hour of the day."""

    batch_size = 32

    def __init__(self, hours: pd.DataFrame, encoding: str, pairs: int, plus: bool) -> None:
        super().__init__()
        time = hours["time"].dt
        labels = [hours["holiday"], hours["weather_main"], hours["weather_description"], time.weekday]
        cycles = [((time.dayofyear - 1) * 24 + time.hour) / (366 * 24)]
        if plus:
            cycles += [(time.month - 1) / 12, time.hour / 24]
        self.inputs = RowInputs(hours, labels, ["temp", "rain_1h", "snow_1h"], cycles, encoding, pairs)
        self.gru = nn.GRU(self.inputs.width, 64)
        self.head = nn.Sequential(nn.LayerNorm(64), nn.Dropout(DROPOUT), nn.Linear(64, 1))
        self.lengths = torch.tensor(hours.groupby("day").size().to_numpy())
        self.starts = self.lengths.cumsum(0) - self.lengths

    def forward(self, days: Tensor) -> Tensor:
        last = self.lengths[days] - 1
        rows = self.starts[days] + torch.arange(int(last.max()) + 1)[:, None].minimum(last)  # (step, day)
        states, _ = self.gru(self.inputs(rows))
        return self.head(states[last, torch.arange(len(days))])


def fit_and_predict(net: nn.Module, truth: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Trains with Adam on MSE, keeps the epoch that is best on validation, and predicts every case."""
    train, validation = (torch.tensor(np.flatnonzero(part == name)) for name in ("train", "validation"))
    mean, spread = truth[part == "train"].mean(), truth[part == "train"].std()
    target = torch.tensor((truth - mean) / spread, dtype=torch.float32)[:, None]
    optimizer = torch.optim.Adam(net.parameters(), 1e-3, fused=True)
    best_loss, best_epoch, best_weights = np.inf, 0, {}
    for epoch in range(EPOCHS):
        net.train()
        for batch in train[torch.randperm(len(train))].split(net.batch_size):
            optimizer.zero_grad()
            nn.functional.mse_loss(net(batch), target[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            loss = nn.functional.mse_loss(net.eval()(validation), target[validation]).item()
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(net.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    net.load_state_dict(best_weights)
    with torch.no_grad():
        return net(torch.arange(len(truth)))[:, 0].numpy() * spread + mean
