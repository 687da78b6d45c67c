"""How a model reads its files: the columns, their roles and the clock."""

import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from chronocli.series.clock import LocalClock
from chronocli.series.readings import Readings
from chronocli.series.side_tables import SideTable
from chronocli.series.spans import DAY, WEEK, parse_span, span_of
from chronocli.settings import ReadSettings


@dataclass(frozen=True)
class Roles:
    """Names in `Readings.columns`, by when they may be seen."""

    known: tuple[str, ...] = ()  # at any time, also ahead of the origin
    past: tuple[str, ...] = ()  # up to the origin
    constant: tuple[str, ...] = ()  # the same in every row of a series


UNNAMED = re.compile(r"column \d+$")  # what a column with no heading is called
TARGET = "target"  # the key column that tells several targets apart
COUNT = "count"  # the target of --combine count, when none is named
EVENT_ID = "event id"  # the column of `Readings.events` that holds a hash of `Schema.event_id`
HOLIDAY = "public holiday"  # the known column that --holidays adds


@dataclass(frozen=True)
class TimeLayout:
    """Where the time is, and how it is spelled."""

    columns: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # what each column holds: stamp, year, quarter, month, day, time, hour, ...
    spelling: str = "iso"  # of the stamp: iso, dmy, mdy, ymd, unix s, unix ms, year, number, ...
    zoned: bool = False  # times are instants: they have offsets, or are Unix times
    dates_only: bool = False
    offset: int = 0  # the latest that training saw
    spacing: int = 0  # the usual one that training saw
    quiet: tuple[int, int] = (0, 0)  # with --per: how long a whole period may be without events at either end


@dataclass(frozen=True)
class Schema:
    settings: ReadSettings = field(default_factory=ReadSettings)
    time: TimeLayout = field(default_factory=TimeLayout)
    ids: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # none when the columns are read as channels
    roles: Roles = field(default_factory=Roles)
    label: str | None = None
    floor: str | None = None  # the column that --min names
    ceiling: str | None = None  # the column that --max names
    texts: tuple[str, ...] = ()  # the columns of `Readings` that hold categories
    paired: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a known glob -> its column for each target
    sentinels: dict[str, float] = field(default_factory=dict)  # column -> the value that means no reading
    sampled: bool = False  # training saw only some of the rows
    separator: str | None = None
    decimal_comma: bool = False
    units: dict[str, str] = field(default_factory=dict)  # column -> the unit that its cells are converted to
    left_out: dict[str, str] = field(default_factory=dict)  # column -> why
    event_id: str | None = None  # a column such as `order_id`, which tells events of one time apart
    side_tables: tuple[SideTable, ...] = ()
    readers: tuple[int, ...] = field(default=(), compare=False)  # see `reading.access`; not saved

    @property
    def calendar(self) -> bool:
        return self.time.spelling != "number"

    @property
    def keeps_events(self) -> bool:
        """Whether a row is made of others, to which an update may add."""
        return bool(self.settings.per) or self.settings.combine in ("sum", "count")

    @property
    def time_name(self) -> str:
        named = len(self.time.columns) == 1 and not UNNAMED.match(self.time.columns[0])
        return self.time.columns[0] if named else "time"

    @property
    def key_names(self) -> tuple[str, ...]:
        """The columns of `Readings.keys`."""
        return (*self.ids, TARGET) if len(self.targets) > 1 else self.ids

    @property
    def column_names(self) -> tuple[str, ...]:
        """The columns of `Readings.columns`."""
        names = (*self.roles.known, *self.roles.past, *self.roles.constant, self.floor, self.ceiling, self.label)
        return tuple(dict.fromkeys(name for name in names if name is not None))

    @property
    def source_names(self) -> tuple[str, ...]:
        """The columns of a file that are used."""
        inputs = [each for name in self.column_names for each in self.paired.get(name, (name,)) if each]
        return tuple(dict.fromkeys([*self.time.columns, *self.ids, *self.targets, *inputs]))

    def clock(self, readings: Readings | None = None) -> LocalClock:
        """The clock of --timezone, else that of the latest offset in `readings`."""
        offset = self.time.offset
        if self.time.zoned and readings is not None and len(readings):
            latest = np.argmax(readings.time)
            offset = int(readings.clock[latest] - readings.time[latest])
        elapsed = self.time.spelling == "elapsed"
        return LocalClock(self.calendar, self.time.zoned, self.time.dates_only, self.settings.timezone, offset, elapsed)

    def stretches(self, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The start and the end of the time that each row stands for: its period, week, month or day, or an instant."""
        if self.settings.per:
            return clock, parse_span(self.settings.per, "--per").add(clock)
        if not self.time.dates_only:
            return clock, clock + 1
        if (span := span_of(max(self.time.spacing, DAY))).months:
            return span.floor(clock), span.add(span.floor(clock))
        return clock, clock + (WEEK if self.time.spacing == WEEK else DAY)

    def to_json(self) -> dict[str, Any]:
        saved = asdict(replace(self, side_tables=())) | {"side_tables": [vars(side) for side in self.side_tables]}
        del saved["readers"]
        return saved

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Schema":
        fields = _with_tuples(saved)
        fields["side_tables"] = tuple(SideTable(**_with_tuples(side)) for side in saved.get("side_tables", ()))
        parts = {"settings": ReadSettings, "time": TimeLayout, "roles": Roles}
        return cls(**{**fields, **{name: part(**fields[name]) for name, part in parts.items()}})


def _with_tuples(saved: Any) -> Any:
    if isinstance(saved, dict):
        return {name: _with_tuples(value) for name, value in saved.items()}
    return tuple(saved) if isinstance(saved, list) else saved
