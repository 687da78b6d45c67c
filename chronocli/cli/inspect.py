"""`chrono inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from chronocli.cli.flags import command, data_argument, output_flags, settings_flags
from chronocli.cli.output import Output
from chronocli.settings import ReadSettings

if TYPE_CHECKING:
    from chronocli.forecasting.file import Kind


@command(example="chrono inspect data.csv")
@data_argument()
@settings_flags(read=ReadSettings)
@output_flags
def inspect(data: tuple[str, ...], read: ReadSettings, output: Output) -> None:
    """Show how a file is read, or what a model holds.

    It needs no --target, and ends with the train line to copy.
    """
    from chronocli.forecasting.file import kind_of

    path = Path(data[0])
    if len(data) == 1 and (kind := kind_of(path) or (path.suffix == ".chrono" and "forecaster")):
        _inspect_model(path, cast("Kind", kind), output)
    else:
        _inspect_data(data, read, output)


def _inspect_data(data: tuple[str, ...], read: ReadSettings, output: Output) -> None:
    from chronocli.analysis.inspection import data_facts, train_line
    from chronocli.display.tables import facts_table
    from chronocli.display.text import printable
    from chronocli.reading.load import read_some

    loaded = read_some(data, read, need_target=False)
    facts, line = data_facts(loaded, read), train_line(data, read, loaded.schema)
    if output.format in (None, "table"):
        output.show(facts_table(facts))
        print(f"\n{printable(line)}")  # not by rich: a wrapped line could not be copied
    else:
        _write_facts(facts | {"Train": [line]}, {}, output)


def _inspect_model(path: Path, kind: "Kind", output: Output) -> None:
    from rich.console import Group

    from chronocli.analysis.inspection import model_facts
    from chronocli.display.report import report_table
    from chronocli.display.tables import facts_table

    facts, report = model_facts(path, kind)
    if output.format not in (None, "table"):
        _write_facts(facts, {"Report": report}, output)
    elif kind == "forecaster" and report:
        output.show(Group(facts_table(facts), "", report_table(report, title="Deviation report")))
    else:
        output.show(facts_table(facts))


def _write_facts(facts: dict[str, list[str]], more: dict[str, Any], output: Output) -> None:
    import pandas as pd

    rows = [(heading, line) for heading, lines in facts.items() for line in lines]
    output.write(pd.DataFrame(rows, columns=["about", "fact"]), document=facts | more)
