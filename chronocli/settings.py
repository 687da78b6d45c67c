"""What can be chosen: one definition behind flags, TOML, keywords and the model file."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, Union, get_args, get_origin

from chronocli.errors import UsageError


def option(default: Any, help: str, metavar: str | None = None, panel: str | None = None, **limits: float) -> Any:
    """A field with its help text, its own `panel` of --help if any, and the `least` and `most` of a number."""
    return field(default=default, metadata={"help": help, "metavar": metavar, "panel": panel, **limits})


network_option = partial(option, panel="The network")


def flag_name(name: str) -> str:
    """`batch_size` is `--batch-size`, and `from_` is `--from`."""
    return "--" + name.rstrip("_").replace("_", "-")


def value_type(setting: Field) -> Any:
    """The field's type, less its `| None`."""
    if get_origin(setting.type) in (Union, UnionType):
        return next(kind for kind in get_args(setting.type) if kind is not NoneType)
    return setting.type


@dataclass(frozen=True)
class Settings:
    """Checks its fields when it is made, be that from flags, TOML, Python or a model file."""

    title: ClassVar[str] = "Options"  # of its panel in --help

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not setting.default:
                object.__setattr__(self, setting.name, _checked(value, value_type(setting), setting))

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Takes its own fields from `values`, and leaves the rest."""
        return cls(**{setting.name: values[setting.name] for setting in fields(cls) if setting.name in values})

    def changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}


def _checked(value: Any, kind: Any, setting: Field) -> Any:
    def refuse(expected: str) -> UsageError:
        return UsageError(f"{flag_name(setting.name)} takes {expected}, not {value!r}.")

    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_checked(item, get_args(kind)[0], setting) for item in items)
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise refuse("one of " + ", ".join(get_args(kind)))
        return value
    if kind is bool:
        if not isinstance(value, bool):
            raise refuse("true or false")
        return value
    if setting.metadata.get("metavar") == "FILE" and (isinstance(value, Path) or hasattr(value, "columns")):
        return str(value) if isinstance(value, Path) else value  # Python may give a DataFrame
    if kind is str:
        if not (isinstance(value, str) or is_number or hasattr(value, "isoformat")):  # TOML has bare dates
            raise refuse("text")
        return str(value)
    least, most = setting.metadata.get("least", -math.inf), setting.metadata.get("most", math.inf)
    if not (is_number and least <= value <= most and abs(value) < 1e308) or (
        kind is int and not isinstance(value, Integral)
    ):
        noun = "a whole number" if kind is int else "a number"
        raise refuse(f"{noun} from {least} to {most}" if most < math.inf else noun)
    return kind(value)


@dataclass(frozen=True)
class ReadSettings(Settings):
    """How a file is read."""

    title = "Reading data"

    target: tuple[str, ...] = option((), "What to forecast. Repeat it, or use a glob such as 'QTY_*'.", "COL")
    time: tuple[str, ...] = option((), "The timestamp. Repeat it for a date and an hour.", "COL")
    id: tuple[str, ...] = option((), "What tells series apart. Repeatable.", "COL")
    known: tuple[str, ...] = option((), "A column known ahead of time, such as a price. Repeatable.", "COL")
    ignore: tuple[str, ...] = option((), "A column to leave out. Repeatable.", "COL")
    missing: tuple[str, ...] = option((), "Text that means no reading, such as -200. Repeatable.", "TEXT")
    timezone: str | None = option(None, "The local clock that daily patterns follow, such as Europe/Berlin.", "NAME")
    date_order: Literal["dmy", "mdy"] | None = option(None, "Settles dates such as 01/02/2024.")
    decimal: Literal["point", "comma"] | None = option(None, "The mark before a fraction: settles 1,234.")
    combine: Literal["mean", "sum", "last", "count"] | None = option(None, "Merges rows of one series and time.")
    per: str | None = option(None, "With --combine: rows are events, merged per period such as 1h.", "SPAN")
    holidays: str | None = option(None, "Public holidays as a known input, such as US or DE-BY.", "PLACE")
    min: str | None = option(None, "A floor for forecasts: a number or a column.", "X")
    max: str | None = option(None, "A ceiling for forecasts: a number or a column.", "X")
    since: str | None = option(None, "Leaves out older rows.", "DATE")
    last_period: Literal["drop", "keep"] | None = option(None, "Settles a last row that may be unfinished.")
    join: tuple[str, ...] = option((), "A side table, matched by the ids or the date. Repeatable.", "FILE")
    closed: tuple[str, ...] = option((), "Ids with dates, or from and until, that show no demand. Repeatable.", "FILE")


@dataclass(frozen=True)
class ModelSettings(Settings):
    """What is trained, and how."""

    title = "The model"

    horizon: str | None = option(None, "How far ahead: 36h, 2w, 6mo, or a bare count of readings.", "SPAN")
    arch: Literal["mlp", "gru", "patch"] = network_option("mlp", "The network.")
    encoding: Literal["chronovec", "time2vec", "raw", "none"] = network_option("chronovec", "How time is encoded.")
    pairs: int | None = network_option(
        None, "Sine and cosine pairs. By default, as the cycles need.", "N", least=1, most=256
    )
    split_frequencies: bool = network_option(False, "Gives the sine and the cosine of a pair each its own frequency.")
    patch: tuple[str, ...] = network_option((), "The span of a patch for --arch patch. Repeat it for several.", "SPAN")
    patch_summary: Literal["mean", "ohlc", "raw"] = network_option("raw", "What a patch keeps of its readings.")
    history: bool = option(True, "Uses past targets. --no-history leaves time and columns alone.")
    prior: bool = network_option(True, "Starts from the pretrained network.")
    independent: bool = option(False, "Keeps series apart: none is forecast from the readings of another.")
    budget: str | None = option(None, "Time to spend on further networks, such as 2min.", "SPAN")
    hidden: int = network_option(64, "Width of the hidden layers.", "N", least=4, most=2048)
    layers: int = network_option(1, "Number of hidden layers.", "N", least=1, most=16)
    dropout: float = network_option(0.15, "Share of hidden units dropped in training.", "X", least=0, most=0.9)
    learning_rate: float = network_option(0.003, "Peak learning rate.", "X", least=1e-7, most=1)
    batch_size: int = network_option(256, "Queries in each training step.", "N", least=8, most=16384)
    steps: int | None = network_option(
        None, "Training steps. By default, as the data needs.", "N", least=0, most=1_000_000
    )
    members: int = network_option(2, "Adapters, whose forecasts are averaged.", "N", least=1, most=64)
    seed: int = option(0, "Seed of every random choice.", "N", least=0, most=2**32 - 1)
    device: Literal["auto", "cpu", "cuda"] = network_option("auto", "Where to train.")
    threads: int | None = option(None, "CPU threads to use.", "N", least=1, most=1024)


def read_config(path: Path, kinds: Iterable[type[Settings]] = ()) -> dict[str, Any]:
    """The file's values by field name. One file serves all commands, so reading and model keys are always allowed."""
    import tomllib

    every_kind = (ReadSettings, ModelSettings, *kinds)
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        values = {key.replace("-", "_"): value for key, value in table.items()}
        split_settings(values, *every_kind)
    except OSError as error:
        raise UsageError(f"--config {path}: {error.strerror}.") from error
    except (ValueError, UsageError) as error:
        raise UsageError(f"--config {path}: {error}") from error
    return values


def split_settings(values: dict[str, Any], *kinds: type[Settings]) -> list[Any]:
    """One settings object of each kind. A name that none of them has is refused."""
    names = [setting.name for kind in kinds for setting in fields(kind)]
    for name in values:
        if name not in names:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, names, 1))
            raise UsageError(f"There is no setting {name!r}.{hint}")
    return [kind.from_values(values) for kind in kinds]


def config_text(*settings: Settings) -> str:
    """What differs from the defaults, as TOML for `--config`."""
    import tomli_w

    return tomli_w.dumps({name: value for each in settings for name, value in each.changes().items()})
