"""`pretrain` and `classify train` as calls on DataFrames. Flags are keywords."""

from typing import Any

from chronocli.config import split_settings
from chronocli.data.load import read_channels
from chronocli.represent.classifier import Classifier, fit_classifier
from chronocli.represent.embedder import Embedder
from chronocli.represent.settings import EncoderSettings
from chronocli.settings import ReadSettings


def pretrain(data: Any, **flags: Any) -> Embedder:
    """What `chrono pretrain` does, short of saving: `pretrain(frame, id="device").embed(frame)`."""
    read, settings = split_settings(flags, ReadSettings, EncoderSettings)
    return Embedder.fit(*read_channels(data, read), settings)


def train_classifier(data: Any, label: str, *, encoder: Embedder | None = None, **flags: Any) -> Classifier:
    """What `chrono classify train` does, short of saving: `train_classifier(frame, "activity").predict(other)`."""
    read, settings = split_settings(flags, ReadSettings, EncoderSettings)
    return fit_classifier(*read_channels(data, read, label), settings, encoder)
