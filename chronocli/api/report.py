"""`report` as a call."""

from collections.abc import Sequence

from chronocli.analysis.overview import overview
from chronocli.display.page.document import page_text
from chronocli.forecasting.model import Data, Model


def report(model: Model, data: Data = None, *, series: str | Sequence[str] = (), known_from: Data = None) -> str:
    """The HTML of the page that `chrono report` writes."""
    return page_text(overview(model, data, [series] if isinstance(series, str) else series, known_from))
