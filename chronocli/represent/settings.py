"""What can be chosen for a T-Rep encoder. Each field is a flag, a TOML key and an entry of the model file."""

from dataclasses import dataclass
from typing import Literal

from chronocli.errors import UsageError
from chronocli.settings import Settings, option

TASKS = ("instance", "temporal", "divergence", "forecast")


@dataclass(frozen=True)
class EncoderSettings(Settings):
    """What is pretrained, and how."""

    title = "The encoder"

    size: Literal["small", "paper"] = option("small", "The network: small, or the paper's 4 million weights.")
    encoding: Literal["chronovec", "time2vec"] = option("chronovec", "How time is embedded.")
    causal: bool = option(True, "A reading's vector sees no later reading. --no-causal looks both ways.")
    task: tuple[str, ...] = option((), f"A pretext task: {', '.join(TASKS)}. Repeatable. By default, all.", "NAME")
    steps: int = option(200, "Training steps. 0 leaves the encoder untrained.", "N", least=0, most=1_000_000)
    batch_size: int = option(16, "Crops of readings in each training step.", "N", least=2, most=1024)
    learning_rate: float = option(0.0005, "Learning rate.", "X", least=1e-7, most=1)
    seed: int = option(0, "Seed of every random choice.", "N", least=0, most=2**32 - 1)
    device: Literal["auto", "cpu", "cuda"] = option("auto", "Where to train.")
    threads: int | None = option(None, "CPU threads to use.", "N", least=1, most=1024)

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := set(self.task) - set(TASKS):
            raise UsageError(f"--task takes one of {', '.join(TASKS)}, not {min(unknown)!r}.")
