"""Where tasks run."""

from dataclasses import dataclass

from chronocli.settings import Settings, option


@dataclass(frozen=True)
class ParallelSettings(Settings):
    """The result is the same whatever these are."""

    title = "Running in parallel"

    jobs: int | None = option(None, "Tasks to run at once. By default, one for each core.", "N", least=1, most=1024)
    cluster: str | None = option(None, "Runs the tasks on this Dask scheduler, such as tcp://host:8786.", "ADDRESS")
