"""Dates and times of day written as text."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chronocli.reading.cells import distinct_of, has, tidied
from chronocli.series.spans import DAY, HOUR, MINUTE, SECOND

NO_TIME = np.iinfo(np.int64).min
ORDERS = ("dmy", "mdy", "ymd")
EPOCH = datetime.date(1970, 1, 1).toordinal()
MONTH_NAMES = [
    "january januar janvier enero janv ene jän",
    "february februar février febrero févr",
    "march märz mars marzo mrz",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
]
MONTHS = {
    name[:length]: month
    for month, names in enumerate(MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
TIME_OF_DAY = (
    r"(?P<hour>\d{1,2})[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d{1,12})?))? ?(?P<half>[ap])?(?:\.?m\.?)?"
)
ZONE = r" ?(?P<zone>(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|[a-z]{1,4})?(?: [a-z]{3,4}|\[.*\]| \(.*\))?"
STAMP = rf"^(?P<date>.{{1,40}}?)(?:(?: at |[ t_,:-]+){TIME_OF_DAY}{ZONE}(?P<year> \d{{4}})?)?$"
ELAPSED = (
    r"^(?:(?P<days>\d{1,5})(?: ?d(?:ays?)?,? ?|\.))?"
    r"(?P<hour>\d{1,6}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?$"
)
DATE, CLOCK = r"\d+[-/.]\w+[-/.]\d+", r"\d\d?:[\d:]+(?: ?[ap]m)?"
TO = r" ?[\x{2013}\x{2014}~] ?| - | to | bis "
STRETCHES = [  # the start of each is kept
    rf"^(.*\d:\d\d.*?)(?:{TO}|/)(?:{DATE}|.*\d{{4}}.* {CLOCK}).*$",
    rf"^(.{{6,}} {CLOCK})(?:{TO}){CLOCK}$",
    rf"^(.*\d{{4}}.*?|{DATE})(?:{TO})(?:[^:]*\d{{4}}[^:]*|{DATE})$",
    r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$",
]
LONGHAND = [  # shorthands, and how `STAMP` wants them
    (r"^(\d{8})[t _:-]?(\d\d)(\d\d)(\d\d)(\D|$)", r"\1 \2:\3:\4\5"),
    (r"^(?:(\d{8})[t _:-]?|(\d+[-/.]\w+[-/.]\d+)[t _:])(\d\d)(\d\d)([^\d:]|$)", r"\1\2 \3:\4\5"),
    (r"^(?:(\d{8})t?|(\d{4}-\d\d-\d\d)[t ])(\d\d)(z?)$", r"\1\2 \3:00\4"),
    (r" (\d\d?) ?([ap]m)$", r" \1:00\2"),
]
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)(day|sday|nesday|rsday|urday|s|rs?)?\b")


@dataclass(frozen=True, eq=False)
class Stamps:
    """Texts taken apart. Which date each is may still depend on the order of day and month."""

    days: dict[str, np.ndarray]  # order -> (text,) the date's start, or NO_TIME
    time_of_day: np.ndarray  # (text,) NO_TIME if it is impossible
    offset: np.ndarray  # (text,) NO_TIME if none is given
    dates_only: bool
    letters: frozenset[str]  # the names of zones that the texts give

    def clock(self, order: str) -> np.ndarray:
        days = self.days[order]
        return np.where((days == NO_TIME) | (self.time_of_day == NO_TIME), NO_TIME, days + self.time_of_day)


def parse_stamps(texts: pa.Array) -> Stamps:
    texts = tidied(texts)
    for stretch in STRETCHES if has(texts, rf"{TO}|/\d{{4}}-").any() else ():
        texts = pc.replace_substring_regex(texts, stretch, r"\1")
    for shorthand, longhand in LONGHAND:
        texts = pc.replace_substring_regex(texts, shorthand, longhand)
    parts = pc.extract_regex(texts, STAMP)
    codes, dates = distinct_of(
        pc.binary_join_element_wise(*(pc.struct_field(parts, name) for name in ("date", "year")), "")
    )
    read = np.array([*map(_read_date, dates.to_pylist()), [NO_TIME] * len(ORDERS)], np.int64)
    zone_codes, zones = distinct_of(pc.struct_field(parts, "zone"))
    offsets = [read_offset(zone) for zone in zones.to_pylist()]
    offset = np.array([*(NO_TIME if each is None else each for each in offsets), NO_TIME])[zone_codes]
    # Letters that stand for several zones, such as IST, leave the time as the wall clock.
    named = [re.fullmatch("[a-z]{1,3}t|msk|wib|uhr|h|hrs|", zone) for zone in zones.to_pylist()]
    unknown_zone = np.array([*(each is None and not name for each, name in zip(offsets, named, strict=True)), False])
    timed = ~np.isnan(_field(parts, "hour"))
    time_of_day = np.where(unknown_zone[zone_codes], NO_TIME, np.where(timed, _since_midnight(parts), 0))
    days = {order: read[codes, at] for at, order in enumerate(ORDERS)}
    return Stamps(days, time_of_day, offset, not timed.any(), frozenset(zones.to_pylist()))


def parse_times_of_day(texts: pa.Array) -> np.ndarray:
    """Microseconds since midnight, or NO_TIME. Of a stretch such as `08:00-08:15`, the start."""
    texts = pc.replace_substring_regex(tidied(texts), r"^(\d\d?) ?([ap]m)$", r"\1:00\2")
    return _since_midnight(pc.extract_regex(texts, rf"^{TIME_OF_DAY}(?:(?:{TO}| ?- ?){CLOCK})?$"))


def parse_elapsed(texts: pa.Array) -> np.ndarray:
    """Lengths such as `36:30` and `1 days 12:30:00` in microseconds, or NO_TIME."""
    parts = pc.extract_regex(tidied(texts), ELAPSED)
    days, second = (np.nan_to_num(_field(parts, name)) for name in ("days", "second"))
    length = np.round(days * DAY + _field(parts, "hour") * HOUR + _field(parts, "minute") * MINUTE + second * SECOND)
    return np.where(np.isnan(length), NO_TIME, np.nan_to_num(length).astype(np.int64))


def read_offset(zone: str) -> int | None:
    if match := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        hours, minutes = int(match[2]), int(match[3] or 0)
        return int(f"{match[1]}1") * (hours * HOUR + minutes * MINUTE) if hours < 24 and minutes < 60 else None
    return ZONE_HOURS[zone] * HOUR if zone in ZONE_HOURS else None


def _field(parts: pa.StructArray, name: str) -> np.ndarray:
    texts = pc.replace_substring(pc.struct_field(parts, name), ",", ".")
    return pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _since_midnight(parts: pa.StructArray) -> np.ndarray:
    hour, minute, second = _field(parts, "hour"), _field(parts, "minute"), np.nan_to_num(_field(parts, "second"))
    half = pc.struct_field(parts, "half").fill_null("").to_numpy(zero_copy_only=False)
    hour = np.where((half == "") | (hour > 12), hour, hour % 12 + 12 * (half == "p"))
    length = np.round(hour * HOUR + minute * MINUTE + second * SECOND)
    possible = (minute < 60) & (second < 61) & (length <= DAY)
    return np.where(possible, np.nan_to_num(length).astype(np.int64), NO_TIME)


def _read_date(text: str) -> list[int]:
    """The start of the date, for each of `ORDERS`."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(of|de)\b|[年月日]", " ", WEEKDAY.sub("", text))
    if re.search(r"[^\w ,./'-]|^[-.]", text):
        return [NO_TIME] * len(ORDERS)
    tokens = re.findall(r"[0-9]+|[^\W0-9_]+", text)
    shape = " ".join(_shape(token) for token in tokens)
    numbers = [
        MONTHS.get(token) or int(token) for token in tokens if token in MONTHS or (token.isascii() and token.isdigit())
    ]
    starts = []
    for order in ORDERS:
        try:
            starts.append((_date(shape, numbers, order, text).toordinal() - EPOCH) * DAY)
        except ValueError:
            starts.append(NO_TIME)
    return starts


def _shape(token: str) -> str:
    if token.isascii() and token.isdigit():
        return {1: "n", 2: "n", 4: "year", 6: "yyyymm", 8: "yyyymmdd"}.get(len(token), "?")
    return "name" if token in MONTHS else token if token in ("q", "w", "m") else "?"


def _date(shape: str, numbers: list[int], order: str, text: str) -> datetime.date:
    match shape, numbers:
        case "year n n" | "year name n", [year, month, day]:
            pass
        case "n name year" | "n name n", [day, month, year]:
            pass
        case "name n year" | "name n n", [month, day, year]:
            pass
        case "n n year" | "n n n", _ if order != "ymd" or (shape == "n n n" and "." not in text):
            day, month, year = (numbers[order.index(part)] for part in "dmy")
        case "year n" | "year m n" | "year name", [year, month] if "." not in text or "name" in shape:
            day = 1
        case "n year" | "name year" | "name n", [month, year] if "." not in text or "name" in shape:
            day = 1
        case "year q n" | "q n year" | "q n n" | "n q year" | "n q n", _:
            year, quarter = numbers if shape.startswith("year") else numbers[::-1]
            month, day = 3 * quarter - 2, 1
        case "year w n" | "year w n n", [year, week, *weekday]:
            return datetime.date.fromisocalendar(year, week, *weekday or [1])
        case "yyyymmdd", [number]:
            year, month, day = number // 10_000, number // 100 % 100, number % 100
        case "yyyymm", [number]:
            year, month, day = number // 100, number % 100, 1
        case "year", [year]:
            month = day = 1
        case _:
            raise ValueError(text)
    if "year" not in shape and year < 100:
        year += 2000 if year < 50 else 1900
    if not 1000 <= year < 3000:
        raise ValueError(text)
    return datetime.date(year, month, day)
