"""How a file is read, or what a model holds, as a list of plain facts."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chronocli.analysis.timing import calendar_cycles, survey_timing
from chronocli.features.periodogram import find_cycles
from chronocli.forecasting.file import Kind, open_archive
from chronocli.reading.load import Loaded
from chronocli.schedule.future_times import default_horizon
from chronocli.series.schema import Schema
from chronocli.series.spacing import last_read
from chronocli.series.spans import describe_length
from chronocli.settings import ReadSettings, flag_name
from chronocli.text import counted, listed

Facts = dict[str, list[str]]  # a heading, and its lines

SPELLINGS = {
    **{"iso": "ISO 8601", "text": "dates in words or figures", "dmy": "day first", "mdy": "month first"},
    **{"ymd": "year first", "year": "years", "serial": "a spreadsheet's day numbers", "number": "plain numbers"},
    **{"unix s": "Unix seconds", "unix ms": "Unix milliseconds", "unix us": "Unix microseconds"},
    **{"unix ns": "Unix nanoseconds", "elapsed": "elapsed hours"},
}
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def data_facts(loaded: Loaded, given: ReadSettings) -> Facts:
    readings, schema, table = loaded.readings, loaded.schema, loaded.source
    clock, timing = schema.clock(readings), survey_timing(readings, schema)
    dialect = [SEPARATORS.get(table.separator or ""), "decimal comma" * schema.decimal_comma]
    facts = {
        "File": [
            table.name,
            ", ".join(filter(None, [counted(len(table), "row"), counted(len(table.columns), "column"), *dialect])),
        ]
    }
    facts |= schema_facts(schema)
    facts["Time"].append(f"from {clock.text(readings.time.min())} to {clock.text(last_read(readings).max())}")
    read = ~np.isnan(readings.value)
    sizes = np.bincount(readings.series[read], minlength=readings.series_count)
    size = f"{sizes.min():,} to {sizes.max():,}" if np.ptp(sizes) else f"{sizes[0]:,}"
    facts["Series"].append(f"{readings.series_count:,} series of {size} readings")
    if not given.target and given.combine != "count":
        facts["Target"][0] += " (a guess: choose with --target)"
    low, high, blank = np.nanmin(readings.value), np.nanmax(readings.value), int(np.count_nonzero(~read))
    facts["Target"].append(f"from {low:.6g} to {high:.6g}" + f", blank in {counted(blank, 'row')}" * bool(blank))
    among = f" (of {timing.series} series looked at)" * (timing.series < readings.series_count)
    facts["Usual times"] = [
        pattern + f" ({count} series)" * (len(timing.patterns) > 1) for pattern, count in timing.patterns.most_common(4)
    ]
    facts["Usual times"] += [f"and {len(timing.patterns) - 4} other patterns"] * (len(timing.patterns) > 4)
    facts["Usual times"] += [f"in bursts of about {timing.burst:.0f} readings"] * (timing.burst >= 2)
    facts["Gaps"] = ["none" + among]
    if timing.longest_gap:
        start, end = timing.longest_gap
        longest = f"the longest is {describe_length(end - start, schema.calendar)}, after {clock.text(start)}"
        facts["Gaps"] = [f"{timing.gaps:,}{among}; {longest}"]
    found = [f"{what}: {count:,}" for what, count in loaded.findings.items()]
    facts["Repeats"] = [line for line in found if "repeat" in line or "merged" in line] or ["none"]
    facts["Other rows"] = [line for line in found if line not in facts["Repeats"]]
    cycles = (
        [f"{name} ({share:.0%} of the variance)" for name, share in calendar_cycles(readings).items()]
        if schema.calendar
        else []
    )
    cycles += [describe_length(period, schema.calendar) for period in find_cycles(readings, schema.calendar)]
    facts["Cycles"] = [", ".join(cycles) or "none found"]
    facts["Horizon"] = [f"{default_horizon(readings, schema.calendar)}, unless --horizon is given"]
    return {heading: lines for heading, lines in facts.items() if lines}


def schema_facts(schema: Schema) -> Facts:
    layout, roles = schema.time, schema.roles
    zone = f"daily patterns follow {schema.settings.timezone}" if schema.settings.timezone else ""
    on_a_clock = schema.calendar and layout.spelling != "elapsed"
    kind = "dates only" if layout.dates_only else "with offsets" if layout.zoned else "wall clock" * on_a_clock

    reasons = {
        reason: [name for name, own in schema.left_out.items() if own == reason] for reason in schema.left_out.values()
    }
    sentinels = {
        value: [name for name, own in schema.sentinels.items() if own == value] for value in schema.sentinels.values()
    }
    return {
        "Time": [f"{' + '.join(layout.columns)}: {', '.join(filter(None, [SPELLINGS[layout.spelling], kind, zone]))}"],
        "Series": [f"told apart by {listed(schema.ids)}"] if schema.ids else [],
        "Target": [listed(schema.targets, 6)] if schema.targets else [],
        "Label": [schema.label] if schema.label else [],
        "Known ahead": [listed(roles.known)] if roles.known else [],
        "Past only" if schema.targets else "Channels": [listed(roles.past)] if roles.past else [],
        "Constant": [listed(roles.constant)] if roles.constant else [],
        "Left out": [f"{listed(names, 8)}: {reason}" for reason, names in reasons.items()],
        "No reading": [f"{value:.12g} in {listed(names, 6)}" for value, names in sentinels.items()],
    }


def flag_words(values: dict[str, Any]) -> list[str]:
    """Settings as the words of a command line."""
    words = []
    for name, value in values.items():
        for each in value if isinstance(value, tuple | list) else [value]:
            flag = flag_name(name)
            if isinstance(each, bool):
                words.append(flag if each else f"--no-{flag[2:]}")
            elif each is not None:
                words += [f"{flag}={each}"] if str(each).startswith("-") else [flag, str(each)]
    return words


def train_line(data: tuple[str, ...], given: ReadSettings, schema: Schema) -> str:
    """The call that reads the data in this way, with what was found spelled out."""
    counts_rows = given.combine == "count" and not given.target
    order: Any = schema.time.spelling if schema.time.spelling in ("dmy", "mdy") else None
    chosen = replace(
        given,
        target=() if counts_rows else schema.settings.target or schema.targets,
        time=schema.time.columns,
        id=schema.ids,
        date_order=given.date_order or order,
    )
    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in data]
    return shlex.join(["chrono", "train", *paths, *flag_words(chosen.changes())])


def model_facts(path: Path, kind: Kind) -> tuple[Facts, dict[str, Any] | None]:
    """The facts, and the report if the model has one."""
    report: dict[str, Any] | None
    facts = {"Model": [f"{path}: a{'n' * (kind == 'encoder')} {kind}"]}
    if kind == "forecaster":
        from chronocli.forecasting.history import describe_history
        from chronocli.forecasting.model import Model

        model = Model.load(path, migrate=False)
        schema, report, clock = model.schema, model.report, model.schema.clock(model.history)
        settings = model.forecaster.settings.changes()
        own = {"Horizon": [str(model.forecaster.horizon)], "Trained to": [clock.text(int(np.max(model.seen.last)))]}
        own["History"] = ["too large to store" if model.history is None else describe_history(model.history, schema)]
        own["Cutoff"] = own["Trained to"] if model.history is None else [clock.text(last_read(model.history).max())]
        own["Network"] = [
            ", ".join(
                f"{name} {getattr(model.forecaster.settings, name)}"
                for name in ("arch", "encoding", "hidden", "layers", "members")
            )
        ]
    else:
        with open_archive(path, kind) as archive:
            schema, report = Schema.from_json(archive.contents["schema"]), archive.contents.get("report")
            settings, own = {}, {"Labels": [listed(labels)] if (labels := archive.contents.get("labels")) else []}
            own["Network"] = [shlex.join(flag_words(archive.contents["encoder"]["settings"]))]
            if report:
                share = "{accuracy:.0%} of {series} series (95% CI {accuracy_low:.0%} to {accuracy_high:.0%})"
                own["Accuracy"] = [share.format(**report)]
    facts |= schema_facts(schema) | own
    facts["Flags"] = [shlex.join(flag_words(schema.settings.changes() | settings)) or "none"]
    return {heading: lines for heading, lines in facts.items() if lines}, report
