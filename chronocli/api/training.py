"""`train`, `refit` and `load` as calls."""

from os import PathLike
from typing import Any

from chronocli.config import split_settings
from chronocli.data.load import read_readings
from chronocli.forecasting.model import Data, Model
from chronocli.settings import ModelSettings, ReadSettings


def train(data: Data, target: str | list[str], **flags: Any) -> Model:
    """What `chrono train` does, short of saving: `train(frame, "load", id="site", horizon="36h")`."""
    from chronocli.training.train import train_model

    read, settings = split_settings({"target": target, **flags}, ReadSettings, ModelSettings)
    return train_model(*read_readings(data, read), settings)


def refit(model: Model) -> Model:
    """A model trained on from this one's weights, on its stored history."""
    from chronocli.training.train import refit_model

    return refit_model(model)


def load(path: str | PathLike[str] = "model.chrono") -> Model:
    return Model.load(path)
