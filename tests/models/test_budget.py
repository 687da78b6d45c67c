import numpy as np
import pytest

from chronocli.errors import UsageError
from chronocli.models import budget
from tests.synthetic import after, daily, deviation, noise, readings_of, times, train

HOURS = times(24 * 20)
READINGS = readings_of((HOURS, daily(HOURS) + noise(len(HOURS))))


def test_a_budget_buys_other_networks_and_they_are_weighed_in(monkeypatch):
    monkeypatch.setattr(budget, "_MOST", 3)
    model, queries = train(READINGS, HOURS[-25], "1d", steps=2, budget="1h"), after(READINGS, HOURS[-25])
    bought = [stage.network.pipeline.tokens for stage, _ in model.stages if isinstance(stage, budget.OtherNetwork)]
    answers = model.predict(READINGS, queries)
    assert bought == [None, "patch", "gru"] and deviation(answers, daily(HOURS[-24:])) < 1
    assert not np.array_equal(answers, train(READINGS, HOURS[-25], "1d", steps=2).predict(READINGS, queries))


def test_a_budget_needs_a_unit():
    with pytest.raises(UsageError, match="needs a unit"):
        train(READINGS, HOURS[-1], "1d", budget="60")


def test_a_horizon_in_hours_is_refused_where_times_are_plain_numbers():
    with pytest.raises(UsageError, match="needs a calendar"):
        train(READINGS, HOURS[-1], "12h", calendar=False)
