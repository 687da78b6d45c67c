"""`chrono explain`."""

from pathlib import Path

from chronocli.cli.flags import command, data_argument, model_flag, output_flags
from chronocli.cli.messages import progress
from chronocli.cli.output import Output


@command(example="chrono explain --format json")
@data_argument(required=False)
@model_flag()
@output_flags
def explain(data: tuple[str, ...], model_path: Path, output: Output) -> None:
    """Show the learned periods and effects, and what each input adds.

    The inputs are measured on the rows that training held out, of DATA or else of the stored history.
    """
    from chronocli.analysis.explain import summary as job
    from chronocli.display.explain import explanation_view
    from chronocli.forecasting.model import Model

    model = Model.load(model_path, history=not data)
    with progress("Measuring") as advance:
        explanation = job.explain(model, job.readings_to_show(model, data or None), advance)
    output.write(explanation.rows(), lambda: explanation_view(explanation), explanation.document())
